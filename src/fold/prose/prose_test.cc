#include <gmock/gmock.h>

#include <cmath>

#include "fold/draft.h"
#include "fold/prose/prose.h"
#include "testing/samples.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using testing::fold_text;
using ::testing::HasSubstr;
using testing::lines;
using testing::shown;
using text::concat;

std::vector<std::string> passages_of(std::string_view text) {
  const Document document(text);
  std::vector<std::string> found;
  for (const Passage& passage : split_passages(document))
    found.emplace_back(text::trim(passage.text));
  return found;
}

std::string essay(const std::string& aside) {
  return "# Depots\n\n" + lines(80, [&](size_t i) {
           const std::string name = testing::word(i);
           return concat("The depot of ", name,
                         " opens early in the morning. Its drivers come from all around ", name,
                         ". They like to talk about the weather in ", name, ". ",
                         i == 60 ? aside : "", '\n');
         });
}

TEST(Prose, FindsWholeSentencesAndBlocks) {
  EXPECT_THAT(
      passages_of("Title\n=====\nUse v1.2, e.g. With `a. B` set. (It wraps\nhere.) Done?\n- An "
                  "item\n```\na. B\n\nc\n```\n先称重。再发货！"),
      ::testing::ElementsAre("Title\n=====", "Use v1.2, e.g. With `a. B` set.", "(It wraps\nhere.)",
                             "Done?", "- An item", "```\na. B\n\nc\n```", "先称重。", "再发货！"));
}

TEST(Prose, KeepsCautionsFactsAndMatches) {
  for (const char* aside :
       {"You must close the gate.", "Call `gate.close()` on port 8443 with --force.",
        "A heron lives here."})
    EXPECT_THAT(fold_text(essay(aside), {.query = text::Query("heron")}).body, HasSubstr(aside));
  EXPECT_THAT(fold_text(essay("")).body, HasSubstr(" opens early in the morning. [… line"));
}

TEST(Prose, FoldsChineseAndJapanese) {
  for (const char* sentence : {"这个仓库每天早上很早就开门，司机们从各地赶来。",
                               "この倉庫は毎朝早くに開き、運転手が各地から集まります。"}) {
    const std::string text =
        lines(100, [&](size_t i) { return concat(i, sentence, testing::word(i), sentence, '\n'); });
    const Outcome outcome = fold_text(text);
    EXPECT_EQ(outcome.strategy, "text");
    EXPECT_TRUE(outcome.folded());
  }
}

TEST(Prose, ShortTextsAndFileReadsStayExact) {
  EXPECT_FALSE(fold_text(testing::sample_prose(5'000, 1)).folded());
  EXPECT_FALSE(fold_text(essay(""), {}, {.data_only = true}).folded());
}

TEST(Prose, HeadAndTailAlsoStandsInForKompress) {
  const std::string view = shown(
      essay(""), {.settings = {.max_text_chars = 900, .text_strategy = TextStrategy::kHeadTail}});
  EXPECT_THAT(view, ::testing::StartsWith("# Depots\n\nThe depot"));
  EXPECT_THAT(view, HasSubstr("weather in " + testing::word(79)));
  EXPECT_LT(view.size(), 1'050U);
  EXPECT_EQ(shown(essay(""), {.settings = {.max_text_chars = 900,
                                           .text_strategy = TextStrategy::kKompress,
                                           .kompress = {.enabled = false}}}),
            view);
}

std::string kompressed(std::string_view text, const KompressSettings& settings,
                       const Scorer& scorer = score_by_rules) {
  const Document document(text);
  const std::optional<Draft> draft = kompress(document, settings, scorer);
  const std::string view = draft ? render(document, *draft) : "\nunchanged";
  return view.substr(view.find('\n') + 1);
}

TEST(Kompress, KeepsFragileWordsAndNegations) {
  const std::string_view text =
      "It is the HTTP 500 that was not in /var/app.log,\nand so we have an IndexError at 0x1f with "
      "--fast.";
  EXPECT_EQ(kompressed(text, {}), "HTTP 500 not /var/app.log,\nIndexError 0x1f --fast.\n");
  EXPECT_EQ(kompressed(text, {.score_threshold = 1}), kompressed(text, {}));
  EXPECT_EQ(kompressed(text, {.score_threshold = 1, .must_keep = false}), "unchanged");
  EXPECT_EQ(kompressed(text, {.min_words = 50}), "unchanged");
}

// The last word of a chunk scores highest.
std::vector<WordScore> rising(std::span<const std::string_view> chunk) {
  std::vector<WordScore> scores(chunk.size());
  for (size_t i = 0; i < chunk.size(); ++i) scores[i].keep = 0.1 * static_cast<double>(i);
  return scores;
}

TEST(Kompress, TakesTheTopOfEachChunkFromAnyScorer) {
  const KompressSettings settings{
      .min_words = 1, .chunk_words = 4, .target_ratio = 0.5, .max_word_chars = 3};
  EXPECT_EQ(kompressed("a b c d e f g h", settings, rising), "c d g h\n");
  EXPECT_EQ(kompressed("一二三四五六七八九十百千", settings, rising), "七八九十百千\n");
}

Outcome scored_by(const Scorer& scorer) {
  return fold_text(essay(""),
                   {.settings = {.text_strategy = TextStrategy::kKompress}, .scorer = scorer});
}

TEST(Kompress, UsesTheScorerOfTheRequest) {
  const Outcome outcome = scored_by([](auto chunk) {
    std::vector<WordScore> scores;
    for (const std::string_view word : chunk) scores.push_back({word == "the" ? 1.0 : 0.0, 1});
    return scores;
  });
  EXPECT_THAT(outcome.body, HasSubstr("]\nthe the\nthe the\n"));
}

TEST(Kompress, AFaultyScorerLeavesTheOutputAlone) {
  const auto constant = [](WordScore score) -> Scorer {
    return [=](auto chunk) { return std::vector(chunk.size(), score); };
  };
  const std::vector<Scorer> faulty{[](auto) -> std::vector<WordScore> { throw 7; },
                                   [](auto) { return std::vector<WordScore>(1); },
                                   constant({std::nan(""), 0}), constant({0, 2}),
                                   constant({-1, 0})};
  for (const Scorer& scorer : faulty) EXPECT_EQ(scored_by(scorer).reason, "strategy_error");
}

}  // namespace
}  // namespace ctxfold::fold
