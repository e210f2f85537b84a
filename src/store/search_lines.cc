#include <algorithm>

#include "store/retrieval.h"
#include "text/query.h"
#include "text/strings.h"
#include "text/terminal.h"
#include "text/utf8.h"

namespace ctxfold::store {
namespace {

// Words as typed, alternatives as in "a|b", and pairs of Chinese or Japanese characters.
std::vector<std::string> words_of(const std::string& phrase) {
  std::vector<std::string> words = text::Query(phrase).terms();
  for (const std::string_view alternative : text::split(phrase, '|')) {
    for (const std::string_view word : text::split(alternative, ' ')) {
      if (word.size() > 1 && words.size() < text::Query::kMostTerms) words.emplace_back(word);
    }
  }
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

// Its ASCII, with one "?" for each run of other bytes and without the zero bytes of UTF-16.
std::string ascii_outline(std::string_view text) {
  std::string outline;
  for (const char c : text) {
    if (c == '\0' || (!text::is_ascii(c) && outline.ends_with('?'))) continue;
    outline += text::is_ascii(c) ? text::to_lower(c) : '?';
  }
  return outline;
}

// The encoding is not known, so letters beyond ASCII cannot be compared, and match any others.
std::vector<size_t> search_other_encoding(const text::Lines& lines, std::string_view query) {
  std::vector<std::string> alternatives;
  for (const std::string_view one : text::split(query, '|')) {
    if (!text::is_blank(one)) alternatives.push_back(ascii_outline(text::trim(one)));
  }
  std::vector<size_t> found;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    if (text::is_valid_utf8(line) && !text::contains(line, {"\0", 1}) &&
        !text::contains(line, "\uFFFD"))
      continue;
    const std::string outline = ascii_outline(line);
    if (std::ranges::any_of(alternatives, [&](auto& one) { return text::contains(outline, one); }))
      found.push_back(i);
  }
  return found;
}

}  // namespace

std::vector<size_t> search_lines(const text::Lines& lines, std::string_view query) {
  const std::string phrase = text::fold_case(text::trim(query));
  const std::vector<std::string> words = words_of(phrase);
  const bool any_word_will_do = text::contains(phrase, "|");
  std::vector<size_t> best;
  size_t best_score = 1;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::optional<std::string> plain = text::resolve_terminal(lines[i]);
    const std::string line = text::fold_case(plain ? *plain : lines[i]);
    size_t score = SIZE_MAX;
    if (!text::contains(line, phrase)) {
      if (best_score == SIZE_MAX) continue;
      score = std::ranges::count_if(
          words, [&](const std::string& word) { return text::contains(line, word); });
      if (any_word_will_do) score = std::min<size_t>(score, 1);
    }
    if (score > best_score) best.clear();
    best_score = std::max(best_score, score);
    if (score == best_score) best.push_back(i);
  }
  if (best_score == SIZE_MAX) return best;
  std::vector<size_t> undecoded = search_other_encoding(lines, query);
  return undecoded.empty() || (any_word_will_do && !best.empty()) ? best : undecoded;
}

std::string around_match(std::string_view line, std::string_view query, size_t bytes) {
  if (line.size() <= bytes) return std::string(line);
  // Full case folding would move the offsets.
  const std::string lower = text::lowercase(line);
  const std::string phrase = text::lowercase(text::trim(query));
  size_t at = lower.find(phrase);
  for (const std::string& word : words_of(phrase)) {
    if (at == std::string::npos) at = lower.find(word);
  }
  if (at == std::string::npos || at < bytes / 2) return text::abbreviate(line, bytes);
  return "…" + text::abbreviate(text::last_bytes(line, line.size() - at + bytes / 2), bytes);
}

}  // namespace ctxfold::store
