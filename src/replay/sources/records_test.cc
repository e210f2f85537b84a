#include "replay/sources/records.h"

#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>

#include "ctxfold/ctxfold.h"
#include "store/store.h"
#include "testing/scratch.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

// The records, and then what was skipped.
std::string records_in(ByteSource source) {
  RecordStream stream(std::move(source));
  std::string text;
  while (const auto record = stream.next()) text += serialize(*record);
  const Damage& damage = stream.damage();
  if (damage.lines > 0)
    text::append(text, ' ', damage.lines, " from ",
                 damage.first.substr(0, damage.first.find(" (")));
  return damage.torn ? text + " torn" : text;
}

TEST(Records, AreTheSameHoweverTheBytesArrive) {
  for (const auto& [file, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", ""},
           {"\xEF\xBB\xBF{\r\n \"a\": 1\r\n}\r\n\r\n[2] [3]", R"({"a":1}[2][3])"},
           {R"(["\ud83d", "\uD83D\uDE00", "\\ud83d"])",
            "[\"\uFFFD\",\"\U0001F600\",\"\\\\ud83d\"]"},
           {"[1]\n{\"a\":\"cut\n[2]\nnoise\n\n12\n[3]\n", "[1][2][3] 3 from line 2"},
           {"[1]\n{\"a\":[\n{\"b\":2}\n{\"c\":3}\n", R"([1]{"b":2}{"c":3} 1 from line 4)"},
           {"{\"a\":\n{\"b\":2}\n", R"({"b":2} 1 from line 1)"},
           {"{\n  \"a\": [\n    {\"b\": oops},\n    {}\n  ]\n}\n", " 6 from line 3"},
           {std::string(300, '['), " 1 from line 1"},
           {"[1]\n{\"type\":\"us", "[1] torn"}}) {
    for (const size_t piece : {3, 4, 7, 1000}) {
      std::string_view rest = file;
      EXPECT_EQ(records_in([&] {
                  const std::string_view next = rest.substr(0, piece);
                  rest.remove_prefix(next.size());
                  return next;
                }),
                expected)
          << file;
    }
  }
}

TEST(Records, ComeFromALogOfSeveralCompressedFrames) {
  const testing::Scratch scratch;
  const std::string large = text::concat("[\"", std::string(1'000'000, 'x'), "\"]");
  EXPECT_EQ(records_in(open_bytes(
                scratch.write("log.jsonl.ZSTD", store::pack("[1]\n") + store::pack(large)))),
            "[1]" + large);
}

TEST(Records, NameTheCauseOfARefusal) {
  const testing::Scratch scratch;
  for (const auto& [file, cause] : std::vector<std::pair<std::filesystem::path, std::string>>{
           {scratch.write("wide.json", std::string("\xFF\xFE[\0]\0", 6)), "not UTF-16"},
           {scratch.write("plain.zst", "[1]\n[2]\n[3]\n[4]\n"), "cannot be decompressed"},
           {scratch.path() / "gone.json", "No such file"}}) {
    EXPECT_THAT([&] { records_in(open_bytes(file)); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace ctxfold::replay
