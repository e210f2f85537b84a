#include "fold/prose/prose.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

#include "text/strings.h"
#include "text/utf8.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

std::string_view without_punctuation(std::string_view word) {
  const auto is_mark = [](char c) {
    return text::is_ascii(c) && !text::is_letter(c) && !text::is_digit(c);
  };
  while (!word.empty() && is_mark(word.front())) word.remove_prefix(1);
  while (!word.empty() && is_mark(word.back())) word.remove_suffix(1);
  return word;
}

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
  const auto score_of = [&](size_t i) { return scores[i].keep * (0.5 + 0.5 * scores[i].span); };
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

bool is_fragile(std::string_view word) {
  if (word.size() > 1 && (word[0] == '-' || word[0] == '/' || word[0] == '.') &&
      text::is_letter(word[1]))
    return true;
  if (word.starts_with("--") || text::contains(word, "`")) return true;
  word = without_punctuation(word);
  for (size_t i = 0; i < word.size(); ++i) {
    const char c = word[i];
    if (text::is_digit(c) || c == '/' || c == '\\' || c == '_' || c == '=') return true;
    if (i > 0 && (text::is_upper(c) || (c == '.' && i > 1))) return true;
  }
  return false;
}

WordKind kind_of_word(std::string_view word) {
  static const text::WordTable<WordKind> kinds{
      {WordKind::kFunction,
       "a an the of to in on at by for with from as into about and that which who whose this these "
       "those it its is are was were be been being am has have had do does did will would can "
       "could we you they he she i our your their his her them us there here then so such very "
       "just also really quite simply basically actually however thus well"},
      {WordKind::kNegation,
       "no not never none nor neither cannot without unless except only if or but before after "
       "until don't doesn't didn't isn't aren't wasn't won't can't shouldn't mustn't"},
      {WordKind::kCaution,
       "must required requires warning caution important danger deprecated removed breaking "
       "default defaults error errors fails failed security"}};
  const WordKind* kind = kinds.find(without_punctuation(word));
  return kind != nullptr ? *kind : WordKind::kContent;
}

std::string_view consume_word(std::string_view& text) {
  text = text::trim_left(text);
  const std::string_view word(text.begin(), std::ranges::find_if(text, text::is_space));
  text.remove_prefix(word.size());
  return word;
}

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
