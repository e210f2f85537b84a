// Whatever the engine folds, it gives back: all of it by the marker, and each gap by its lines.
#include <gmock/gmock.h>

#include <random>

#include "ctxfold/archive.h"
#include "ctxfold/ctxfold.h"
#include "fold/document.h"
#include "fold/marker.h"
#include "testing/samples.h"
#include "testing/scratch.h"
#include "text/sections.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::string_view kReminder = "\n<system-reminder>\nUse tabs.\n</system-reminder>";
constexpr size_t kDresses = 6;

// The same output as other hosts and platforms deliver it.
std::string dressed(std::string text, size_t dress) {
  const auto with_line_ends = [&](std::string_view end) {
    std::string changed;
    for (const char c : text) c == '\n' ? changed += end : changed += c;
    return changed;
  };
  switch (dress) {
    case 0:
      return text;
    case 1:
      return "\xEF\xBB\xBF" + with_line_ends("\r\n");
    case 2:
      return with_line_ends("\x1b[0m\n");
    case 3:
      return std::string(text::trim_right(text));
    case 4:
      return text::concat(text, kReminder);
    default:
      return text.insert(text.find("zq9"), std::string_view("\0\xFF中", 5));
  }
}

std::vector<std::pair<int64_t, int64_t>> gaps_of(std::string_view view) {
  constexpr std::string_view kOpening = "[… line";
  std::vector<std::pair<int64_t, int64_t>> gaps;
  for (size_t at = 0; (at = view.find(kOpening)) != std::string_view::npos;) {
    view.remove_prefix(view.find(' ', at + kOpening.size()) + 1);
    const size_t first = text::consume_number(view).value();
    gaps.emplace_back(first, text::consume(view, "-") ? text::consume_number(view).value() : first);
  }
  return gaps;
}

// Reads some lines as a model would, going on where a reply is cut.
std::string retrieve_lines(Engine& engine, const std::string& hash, int64_t first, int64_t last) {
  const std::string reply =
      engine.call_tool("headroom_retrieve",
                       text::concat(R"({"hash": ")", hash, R"(", "startLine": )", first,
                                    R"(, "endLine": )", last, '}'),
                       "a");
  std::string body = reply.substr(reply.find('\n') + 1);
  const size_t note = body.rfind("[Cut at the size limit");
  if (note == std::string::npos) return body;
  return body.substr(0, note) +
         retrieve_lines(engine, hash, std::stoll(body.substr(body.rfind('=') + 1)), last);
}

std::vector<size_t> tracers_of(std::string_view text) {
  std::vector<size_t> tracers;
  for (size_t at = 0; (at = text.find(testing::kTracerPrefix)) != std::string_view::npos;) {
    text.remove_prefix(at + testing::kTracerPrefix.size());
    if (const auto tracer = text::consume_number(text)) tracers.push_back(*tracer);
  }
  return tracers;
}

void expect_gaps_retrieve_their_lines(Engine& engine, const Folded& folded,
                                      std::string_view original) {
  const std::string_view body = original.substr(0, text::find_appended_instructions(original));
  const fold::Document document(body);
  std::vector<size_t> seen = tracers_of(*folded.view);
  for (const auto& [first, last] : gaps_of(*folded.view)) {
    const std::vector<size_t> retrieved =
        tracers_of(retrieve_lines(engine, folded.hash, first, last));
    const text::LineRange lines{static_cast<size_t>(first - 1), static_cast<size_t>(last)};
    ASSERT_LE(lines.end, document.size());
    ASSERT_TRUE(retrieved == tracers_of(document.lines().slice(lines))) << first << '-' << last;
    seen.insert(seen.end(), retrieved.begin(), retrieved.end());
  }
  std::ranges::sort(seen);
  EXPECT_TRUE(std::ranges::includes(seen, tracers_of(body))) << "neither shown nor in a gap";
}

TEST(Reversible, EveryKindOfOutputComesBackFromAnotherEngine) {
  const testing::Scratch scratch;
  std::mt19937_64 random(1);
  for (const testing::SampleKind& kind : testing::sample_kinds()) {
    size_t views_with_gaps = 0;
    for (size_t round = 0; round < 2 * kDresses; ++round) {
      SCOPED_TRACE(text::concat(kind.name, ", round ", round));
      const std::string original =
          dressed(kind.generate(10'000 + random() % 70'000, random()), round % kDresses);
      const Folded folded =
          Engine(scratch.setup(round % 5 == 0 ? R"("markerStyle": "compact")" : ""))
              .fold({.conversation = "a",
                     .tool = "bash",
                     .text = original,
                     .user_request = text::concat("where is zq", random() % 300),
                     .strength =
                         std::array{"conservative", "balanced", "aggressive"}.at(random() % 3)});
      if (!folded.view) continue;
      ASSERT_EQ(fold::find_marker(*folded.view).value_or(fold::Marker{}).hash, folded.hash);
      ASSERT_EQ(folded.view->find(folded.hash), folded.view->rfind(folded.hash));
      EXPECT_EQ(folded.view->ends_with(kReminder), original.ends_with(kReminder));

      Engine restarted(scratch.setup());
      const Retrieval all{.hash = folded.hash, .conversation = "a", .mode = "full", .paged = false};
      ASSERT_TRUE(restarted.retrieve(all).text == original);
      EXPECT_EQ(restarted.fold({.tool = "bash", .text = *folded.view}).reason, "already_folded");
      expect_gaps_retrieve_their_lines(restarted, folded, original);
      views_with_gaps += gaps_of(*folded.view).empty() ? 0 : 1;
    }
    EXPECT_GT(views_with_gaps, 0U) << kind.name;
  }
}

TEST(Reversible, ALargeOutputIsPackedWhileItIsFolded) {
  const testing::Scratch scratch;
  const std::string log = testing::sample_log(3'000'000, 1);
  Engine engine(scratch.setup());
  const std::string hash = engine.fold({.tool = "bash", .text = log}).hash;
  EXPECT_TRUE(engine.retrieve({.hash = hash, .mode = "full", .paged = false}).text == log);
}

#ifndef _WIN32  // where a store that is open cannot be deleted
TEST(Reversible, AStoreThatIsDeletedUnderTheEngineIsMadeAgain) {
  const testing::Scratch scratch;
  Engine engine(scratch.setup());
  engine.fold({.tool = "bash", .text = testing::sample_log(20'000, 1)});
  for (const char* name : {"store.sqlite", "store.sqlite-wal", "store.sqlite-shm"})
    ASSERT_TRUE(std::filesystem::remove(scratch.path() / name));
  const Folded folded = engine.fold({.tool = "bash", .text = testing::sample_log(20'000, 2)});
  EXPECT_TRUE(Engine(scratch.setup()).retrieve({.hash = folded.hash}).found);
}
#endif

TEST(Reversible, AnOriginalThatIsStoredAgainKeepsToItsRule) {
  const testing::Scratch scratch;
  Engine engine(scratch.setup(
      R"("toolPolicy": {"rules": [{"commands": ["make"], "action": "compress",
                                   "retrieve": {"defaultMode": "tail", "maxChars": 500}}]})",
      R"("maxEntries": 1, "whenFull": "evict")"));
  const std::string log = testing::sample_log(20'000, 1);
  const ToolOutput output{
      .conversation = "a", .tool = "bash", .arguments = R"({"command": "make"})", .text = log};
  const Folded first = engine.fold_once(output, Sent::kNotYet);
  engine.fold({.tool = "bash", .text = testing::sample_log(20'000, 2)});
  ASSERT_EQ(Archive(engine).inspect(first.hash).status, Lookup::Status::kEvicted);

  EXPECT_EQ(engine.fold_once(output, Sent::kSomehow).view, first.view);
  const Lookup again = Archive(engine).inspect(first.hash);
  EXPECT_TRUE(again.original == log);
  EXPECT_EQ(std::tuple(again.entry.default_mode, again.entry.max_chars, again.entry.subject),
            std::tuple("tail", 500U, "make"));
}

TEST(Reversible, AMissSaysWhyAndToRerunTheTool) {
  const testing::Scratch scratch;
  Engine engine(scratch.setup());
  const std::string log = testing::sample_log(20'000, 1);
  const std::string hash = engine.fold({.conversation = "a", .tool = "bash", .text = log}).hash;
  EXPECT_TRUE(engine.retrieve({.hash = " hash=" + hash + ']', .conversation = "a"}).found);
  EXPECT_THAT(engine.retrieve({.hash = hash, .conversation = "b"}).text,
              HasSubstr("belongs to another conversation"));
  EXPECT_THAT(engine.retrieve({.hash = hash.substr(1)}).text, HasSubstr("is not a hash"));
  engine.forget("a");
  EXPECT_THAT(engine.retrieve({.hash = hash, .conversation = "a"}).text,
              AllOf(HasSubstr("it was deleted"), HasSubstr("Do not retry; rerun the tool")));
}

}  // namespace
}  // namespace ctxfold::engine
