#include <gmock/gmock.h>

#include <random>

#include "text/digest.h"
#include "text/json_tree.h"
#include "text/lines.h"
#include "text/query.h"
#include "text/scan.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/terminal.h"
#include "text/utf8.h"

namespace ctxfold::text {
namespace {

using ::testing::ElementsAre;

std::string random_mix(std::mt19937_64& random, const std::vector<std::string_view>& pieces) {
  std::string text;
  for (size_t left = random() % 60; left > 0; --left) text += pieces[random() % pieces.size()];
  return text;
}

std::string resolved(std::string_view text) {
  return resolve_terminal(text).value_or(std::string(text));
}

TEST(Block, AgreesWithATestOfEachByte) {
  const auto expect_equal = [](const std::string& bytes) {
    const Block block(bytes);
    const Block next(std::string_view(bytes).substr(1));
    for (size_t i = 0; i < Block::kBytes; ++i) {
      const auto byte = static_cast<unsigned char>(i < bytes.size() ? bytes[i] : 0);
      ASSERT_EQ(block.any_of('\n', '\xE4') >> i & 1, byte == '\n' || byte == 0xE4);
      ASSERT_EQ(block.between(0x61, 0xC0) >> i & 1, byte >= 0x61 && byte <= 0xC0);
      ASSERT_EQ(block.any_letter_of('e') >> i & 1, byte == 'e' || byte == 'E');
      if (i + 1 >= bytes.size()) continue;
      ASSERT_EQ(block.same_as(next) >> i & 1, bytes[i] == bytes[i + 1]);
    }
  };
  expect_equal("short\n");
  std::string block(Block::kBytes, '\0');
  for (size_t first = 0; first < 256; ++first) {  // every byte at every place
    for (size_t i = 0; i < block.size(); ++i) block[i] = static_cast<char>(first + i);
    expect_equal(block);
  }
  std::mt19937_64 random(1);
  for (size_t round = 0; round < 2000; ++round) {  // few distinct bytes make runs
    for (char& c : block) c = static_cast<char>(round + random() % (1 + round % 7));
    expect_equal(block);
  }
}

TEST(Terminal, DropsColoursTitlesLinksAndCarriageReturns) {
  EXPECT_EQ(resolve_terminal("plain\ttext\n"), std::nullopt);
  EXPECT_EQ(resolved("\x1b[1;31merror\x1b[0m: no\r\nnext\r\n"), "error: no\nnext\n");
  EXPECT_EQ(resolved("\x1b]0;title\aone \x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\"), "one link");
  EXPECT_EQ(resolved("\x1b(Bok\x1b[?25h"), "ok");
  EXPECT_EQ(resolved("wait |\b/\b-\bdone"), "wait done");
}

TEST(Terminal, KeepsTheLastProgressFrameAndAnyThatIsNotProgress) {
  EXPECT_EQ(resolved("get 10%\rget 60%\r\x1b[Kget 100%\nend\n"), "get 100%\nend\n");
  EXPECT_EQ(resolved("error: disk 99% full\rretrying\n"), "error: disk 99% full\rretrying\n");
  EXPECT_EQ(resolved("first line\rsecond line\r"), "first line\rsecond line");
}

TEST(Terminal, FramesThatLostTheirReturnsLeaveTheLastButAListOfPercentagesStays) {
  const auto line = [](int first, int step, std::string_view between) {
    std::string text;
    for (int i = 0; i < 10; ++i)
      append(text, "Copying: ", first + step * i, "% (", i, "/9)", between);
    return text;
  };
  EXPECT_EQ(without_joined_frames("5% a\n" + line(10, 10, "") + "error: full\nend\n"),
            "5% a\nCopying: 100% (9/9)error: full\nend\n");
  EXPECT_EQ(without_joined_frames(line(10, 10, ", ")), std::nullopt);
  EXPECT_EQ(without_joined_frames(line(100, -10, "")), std::nullopt);
}

TEST(Terminal, KeepsLineNumbersAndValidUtf8) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 3000; ++round) {
    const std::string text = random_mix(random, {"\x1b", "[", "]", "31", "m", "\a", "\\", "\r",
                                                 "\n", "\b", "5%", "word", "é", "中"});
    const std::string plain = resolved(text);
    ASSERT_EQ(std::ranges::count(plain, '\n'), std::ranges::count(text, '\n'));
    ASSERT_TRUE(is_valid_utf8(plain));
    ASSERT_FALSE(contains(plain, "\x1b"));
  }
}

TEST(Utf8, AnInvalidByteIsOneCharacter) {
  EXPECT_EQ(count_characters("aé中😀"), 4U);
  EXPECT_EQ(count_characters("\x80\x80\xE4\xB8"), 4U);
  EXPECT_EQ(first_characters("\x80\x80é中", 3), "\x80\x80é");
  EXPECT_EQ(to_valid_utf8("a\xFF\uFFFD"), "a\uFFFD\uFFFD");
  EXPECT_TRUE(is_valid_utf8(std::string_view("\uFFFD\0", 4)));
  for (const char* invalid : {"\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE4\xB8"})
    EXPECT_FALSE(is_valid_utf8(invalid));
}

TEST(Utf8, CutsSplitNoCharacter) {
  const std::string text = "aé中😀z😀中é";
  for (size_t bytes = 0; bytes <= text.size() + 1; ++bytes) {
    for (const std::string_view part : {first_bytes(text, bytes), last_bytes(text, bytes)}) {
      EXPECT_TRUE(is_valid_utf8(part));
      EXPECT_LE(part.size(), bytes);
      EXPECT_GE(part.size() + 3, bytes);
    }
  }
  EXPECT_EQ(abbreviate("中文字", 7), "中文…");
}

TEST(Utf8, FoldsCaseWidthAndComposition) {
  EXPECT_EQ(fold_case("Straße ＡＢＣ ОШИБКА E\u0301"), "strasse abc ошибка é");
  EXPECT_EQ(fold_case("AB\xFF"), "ab\xFF");
}

TEST(Glob, HasTwoWildcardsAndIgnoresCase) {
  EXPECT_TRUE(glob_matches("mcp_*_export", "MCP_db_export_Export"));
  EXPECT_TRUE(glob_matches("src/*.c", "src/deep/a.c"));
  EXPECT_TRUE(glob_matches("a?c**", "a中c"));
  EXPECT_TRUE(glob_matches("[a]\\b", "[a]\\b"));
  EXPECT_TRUE(glob_matches("*", ""));
  EXPECT_FALSE(glob_matches("[a]", "a"));
  EXPECT_FALSE(glob_matches("read", "reader"));
  EXPECT_FALSE(glob_matches("a?", "a"));
  EXPECT_FALSE(glob_matches("*a*a*a*a*a*a*a*a*b", std::string(5000, 'a')));
}

TEST(Query, TakesTheDistinctiveWordsOnce) {
  EXPECT_THAT(Query("Please fix the Parser, so parser_v2 works in PARSER").terms(),
              ElementsAre("parser", "parser_v2"));
  EXPECT_THAT(Query("数据库 x").terms(), ElementsAre("数据", "据库"));
  std::string many;
  for (int i = 0; i < 200; ++i) append(many, "term", i, ' ');
  EXPECT_EQ(Query(many).terms().size(), Query::kMostTerms);
}

TEST(Query, MatchesWhereAWordOrAPartOfANameStarts) {
  const Query query("token 超时");
  for (const char* line : {"TOKENS", "readToken()", "next_token"}) EXPECT_EQ(query.hits(line), 1U);
  EXPECT_EQ(query.hits("untokenised"), 0U);
  EXPECT_EQ(query.hits("连接超时: token"), 3U);
  EXPECT_THAT(telling_matches({1, 1, 3, 0}, 2), ElementsAre(false, false, true, false));
}

// Stored views name these lines, so this layout must never change.
TEST(JsonLineView, BreaksOnlyValuesThatAreTooWide) {
  const std::string wide = '"' + std::string(400, 'x') + R"(\",[{")";
  EXPECT_EQ(json_line_view(concat("\xEF\xBB\xBF {\"a\":[1,2],\"b\":[", wide, ",{\"c\":3}]}\r\n")),
            concat("{\n\"a\":[1,2],\n\"b\":[\n", wide, ",\n{\"c\":3}\n]\n}\n"));
}

TEST(JsonLineView, IsOnlyForOneLongValueOnOneLine) {
  const std::string wide = '"' + std::string(400, 'x') + '"';
  for (const std::string& text :
       {std::string("[1,2]"), concat('[', wide, ",\n1]"), concat('[', wide, "][1]"),
        concat("[[", wide, ']'), concat('[', wide, '}'), concat('[', wide, "]]"), wide}) {
    EXPECT_EQ(json_line_view(text), std::nullopt) << text;
  }
}

TEST(Instructions, AreTheRemindersThatEndAText) {
  const std::string reminder = "<system-reminder>Use tabs.</system-reminder>\n";
  EXPECT_EQ(find_appended_instructions("out\n" + reminder + reminder), 4U);
  EXPECT_EQ(find_appended_instructions("7\t" + reminder), reminder.size() + 2);
  EXPECT_EQ(find_appended_instructions(reminder + "out"), reminder.size() + 3);
}

TEST(Digest, IsTheStartOfBlake2b128) {
  EXPECT_EQ(digest("abc"), "cf4ab791c62b8d2b2109c902");  // as `b2sum -l 128` gives it
  EXPECT_NE(digest_of_fields({"ab", "c"}), digest_of_fields({"a", "bc"}));
  EXPECT_TRUE(is_digest(digest("")));
  EXPECT_FALSE(is_digest("CF4AB791C62B8D2B2109C902"));
}

TEST(Digest, ANameIsALetterAndTheLastDecimalDigitsOfEachHalf) {
  // The halves are 227919814313515 and 155216377399554.
  EXPECT_EQ(name_from(digest("abc")), "f19814313515216377399554");
  EXPECT_EQ(name_from(std::string(kDigestLength, '0')), "a00000000000000000000000");
}

}  // namespace
}  // namespace ctxfold::text
