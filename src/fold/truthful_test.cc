// Views are truthful, whichever strategy writes them and however damaged their input is.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "testing/samples.h"
#include "testing/truth.h"
#include "testing/views.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

using testing::SampleKind;

void expect_truthful(const std::string& original, const Outcome& outcome) {
  EXPECT_NE(outcome.reason, "strategy_error");
  if (!outcome.folded()) return;
  SCOPED_TRACE(outcome.strategy);
  const Document document(original);
  EXPECT_LT(outcome.tokens_after, outcome.tokens_before);
  EXPECT_TRUE(text::is_valid_utf8(outcome.body) || !text::is_valid_utf8(original));
  EXPECT_EQ(testing::check_marks(document, outcome), "");
  EXPECT_EQ(testing::check_tracers(document, outcome), "");
  EXPECT_EQ(testing::check_verbatim_lines(document, outcome), "");
}

Request random_request(std::mt19937_64& random) {
  Request request{.query = text::Query(text::concat("where is zq", 100 + random() % 200)),
                  .strength = static_cast<Strength>(random() % 3),
                  .failed = random() % 2 == 0};
  if (random() % 3 != 0) return request;
  Settings& caps = request.settings;
  caps.max_rows = caps.max_table_lines = caps.max_log_lines = 1 + random() % 60;
  caps.max_matches_per_file = 1 + random() % 5;
  caps.max_cell_chars = caps.max_text_chars = 20 + random() % 900;
  caps.text_strategy = static_cast<TextStrategy>(random() % 3);
  return request;
}

// Drops some lines, or cuts off an end as `head` and `tail` do.
std::string damage(std::string text, std::mt19937_64& random) {
  const text::Lines lines(text);
  const auto offset = [&](size_t line) { return lines.slice({0, line}).size(); };
  const size_t line = random() % lines.size();
  const size_t begin = random() % 3 == 0 ? 0 : offset(line);
  const size_t end = random() % 2 == 0 ? text.size() : offset(std::min(line + 2, lines.size()));
  return text.erase(begin, end - begin);
}

class Truthful : public ::testing::TestWithParam<size_t> {
 protected:
  const SampleKind& kind_ = testing::sample_kinds()[GetParam()];
};

TEST_P(Truthful, OnWholeOutput) {
  for (uint64_t seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const std::string original = kind_.generate(8'000 << (seed % 4), seed);
    Request request = random_request(random);
    request.failed = request.failed && !text::is_one_of(kind_.strategy, "code text search");
    const Outcome outcome = testing::fold_text(original, request, {.any_saving = true});
    EXPECT_EQ(outcome.strategy, kind_.strategy);
    EXPECT_NE(outcome.reason, "unsafe_view");
    expect_truthful(original, outcome);
  }
}

TEST_P(Truthful, OnDamagedOutput) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const std::string original = damage(kind_.generate(16'000, seed), random);
    expect_truthful(original,
                    testing::fold_text(original, random_request(random), {.any_saving = true}));
  }
}

TEST_P(Truthful, TheLosslessProfileHidesNothing) {
  const std::string original = kind_.generate(20'000, 1);
  const Outcome outcome = testing::fold_text(original, {}, {.allow_lossy = false});
  EXPECT_FALSE(outcome.lossy);
  expect_truthful(original, outcome);
}

TEST_P(Truthful, ByteOrderMarkAndCarriageReturnsChangeNothing) {
  const std::string original = kind_.generate(30'000, 2);
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : original) saved += c == '\n' ? "\r\n" : std::string(1, c);
  const Outcome outcome = testing::fold_text(original);
  ASSERT_TRUE(outcome.folded());
  EXPECT_EQ(testing::fold_text(saved).body, outcome.body);
}

TEST(BareCarriageReturns, DoNotMakeRecordsProgressFrames) {
  for (const char* line : {R"({"path":"/a/b","id":"zq)", "paid,1/2/31,5%,zq", "<li><b>5%</b> zq"}) {
    std::string text;
    for (size_t i = 1; i <= 50; ++i) text::append(text, line, i, "\"}\r");
    EXPECT_EQ(testing::read_view(Document(text).text()).tracers.size(), 50U) << line;
  }
}

TEST_P(Truthful, LargeOutputFitsInAView) {
  const std::string original = kind_.generate(kind_.strategy == "code" ? 50'000 : 400'000, 3);
  const Outcome outcome = testing::fold_text(original);
  EXPECT_EQ(outcome.reason, "folded");
  expect_truthful(original, outcome);
}

TEST(ManyShortLines, AreFoldedToAsManyAsAHostShows) {
  const auto record = [](size_t i) {
    return text::concat(R"({"n":)", i, R"(,"ok":)", i < 2'400 ? "false" : "true", '}');
  };
  const std::string added = testing::lines(5'000, [](size_t i) { return text::concat('+', i); });
  for (const std::string& output :
       {testing::sample_diff(100'000, 1), "--- a/a\n+++ b/a\n@@ -0,0 +1,5000 @@\n" + added,
        "<html>" + testing::lines(5'000, [](size_t i) { return text::concat("<p class=a>", i); }),
        testing::lines(12'000, record)}) {
    EXPECT_EQ(testing::fold_text(output).reason, "folded") << output.substr(0, 30);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryKind, Truthful,
                         ::testing::Range<size_t>(0, testing::sample_kinds().size()),
                         [](const auto& kind) {
                           return std::string(testing::sample_kinds()[kind.param].name);
                         });

}  // namespace
}  // namespace ctxfold::fold
