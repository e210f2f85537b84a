#include "fold/prose/kompress.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

#include "fold/prose/words.h"
#include "fold/render.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

std::vector<std::string_view> split_words(std::string_view text, const KompressSettings& settings) {
  std::vector<std::string_view> words;
  for (std::string_view word; !(word = consume_word(text)).empty();) {
    while (!word.empty()) {
      // Half of a long path or hash would be a wrong one.
      const bool whole = settings.must_keep &&
                         std::ranges::all_of(word.substr(0, 256), text::is_ascii) &&
                         is_fragile(word.substr(0, 256));
      const size_t most = std::max<size_t>(1, settings.max_word_chars);
      words.push_back(whole ? word : text::first_characters(word, most));
      word.remove_prefix(words.back().size());
    }
  }
  return words;
}

// The scorer is a user's code, which may throw anything.
std::vector<WordScore> checked_scores(std::span<const std::string_view> chunk,
                                      const Scorer& scorer) {
  std::vector<WordScore> scores;
  try {
    scores = scorer(chunk);
  } catch (...) {
    throw std::runtime_error("the scorer failed");
  }
  const auto is_valid = [](const WordScore& score) {
    return score.keep >= 0 && score.keep <= 1 && score.span >= 0 && score.span <= 1;
  };
  if (scores.size() != chunk.size() || !std::ranges::all_of(scores, is_valid))
    throw std::runtime_error("the scorer must give each word two numbers from 0 to 1");
  return scores;
}

std::vector<bool> choose_words(std::span<const std::string_view> chunk,
                               const KompressSettings& settings, const Scorer& scorer) {
  const std::vector<WordScore> scores = checked_scores(chunk, scorer);
  const auto score_of = [&](size_t i) {
    return scores.at(i).keep * (0.5 + 0.5 * scores.at(i).span);
  };
  std::vector<bool> kept(chunk.size());
  if (settings.target_ratio) {
    std::vector<size_t> order(chunk.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), score_of);
    const double wanted = std::ceil(*settings.target_ratio * static_cast<double>(chunk.size()));
    for (size_t i = 0; i < order.size() && static_cast<double>(i) < wanted; ++i)
      kept[order[i]] = true;
  }
  for (size_t i = 0; i < chunk.size(); ++i) {
    if (!settings.target_ratio && score_of(i) > settings.score_threshold) kept[i] = true;
    if (settings.must_keep &&
        (is_fragile(chunk[i]) || kind_of_word(chunk[i]) == WordKind::kNegation))
      kept[i] = true;
  }
  return kept;
}

}  // namespace

std::vector<WordScore> score_by_rules(std::span<const std::string_view> chunk) {
  constexpr size_t kReach = 2;
  constexpr double kLossPerRepeat = 0.12;
  std::unordered_map<std::string_view, size_t> occurrences;
  std::vector<WordScore> scores;
  for (const std::string_view word : chunk) {
    const WordKind kind = kind_of_word(word);
    const double repeats = static_cast<double>(occurrences[word]++);
    double keep = std::max(0.2, 0.9 - kLossPerRepeat * repeats);
    if (kind != WordKind::kContent) keep = kind == WordKind::kFunction ? 0.1 : 1;
    scores.push_back({is_fragile(word) ? 1 : keep, 0});
  }
  for (size_t i = 0; i < scores.size(); ++i) {
    const size_t begin = i - std::min(i, kReach);
    const size_t end = std::min(scores.size(), i + kReach + 1);
    for (size_t other = begin; other < end; ++other) scores[i].span += scores[other].keep;
    scores[i].span /= static_cast<double>(end - begin);
  }
  return scores;
}

std::optional<Draft> kompress(const Document& document, const KompressSettings& settings,
                              const Scorer& scorer) {
  const std::vector<std::string_view> words = split_words(document.text(), settings);
  if (words.size() < settings.min_words) return std::nullopt;
  const size_t chunk_words = std::max<size_t>(1, settings.chunk_words);
  std::string out;
  size_t shown = 0;
  size_t previous_end = 0;
  for (std::span rest(words); !rest.empty();) {
    const auto chunk = rest.first(std::min(chunk_words, rest.size()));
    rest = rest.subspan(chunk.size());
    const std::vector<bool> kept = choose_words(chunk, settings, scorer);
    for (size_t i = 0; i < chunk.size(); ++i) {
      if (!kept[i]) continue;
      const auto begin = static_cast<size_t>(chunk[i].data() - document.text().data());
      const std::string_view between = document.text().substr(previous_end, begin - previous_end);
      if (shown++ > 0 && !between.empty()) out += text::contains(between, "\n") ? '\n' : ' ';
      out += chunk[i];
      previous_end = begin + chunk[i].size();
    }
  }
  if (shown == 0 || shown == words.size()) return std::nullopt;
  const std::string note =
      text::concat(text::counted(words.size() - shown, "word"), " dropped from what follows");
  Draft draft;
  draft.recode(document.size(),
               text::concat(gap_mark(document, {0, document.size()}, note), '\n', out));
  return draft;
}

}  // namespace ctxfold::fold
