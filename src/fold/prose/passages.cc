#include "fold/prose/prose.h"

#include <algorithm>
#include <utility>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using Kind = Passage::Kind;

std::string_view fence_of(std::string_view line) {
  line = text::trim_left(line);
  if (!line.starts_with("```") && !line.starts_with("~~~")) return {};
  const std::string_view fence = line.substr(0, line.find_first_not_of(line[0]));
  return text::contains(line.substr(fence.size()), "`") ? "" : fence;
}

bool is_underline(std::string_view line) {
  line = text::trim_right(line);
  return line.size() >= 3 && text::contains("=-~^*+", line.substr(0, 1)) &&
         line.find_first_not_of(line[0]) == std::string_view::npos;
}

bool is_hash_heading(std::string_view line) {
  const size_t level = line.find_first_not_of('#');
  return level >= 1 && level <= 6 && line[level] == ' ';
}

bool starts_item(std::string_view line) {
  line = text::trim_left(line);
  if (text::consume_number(line)) return line.starts_with(". ") || line.starts_with(") ");
  return line.starts_with("- ") || line.starts_with("* ") || line.starts_with("+ ");
}

bool is_abbreviation(std::string_view before) {
  constexpr size_t kLongest = 6;
  before = before.substr(before.size() - std::min(before.size(), kLongest));
  const std::string_view word = before.substr(before.find_last_of(" \n(") + 1);
  return word.size() <= 1 || (word.size() == 2 && text::is_digit(word[0])) ||
         text::is_one_of(word, "e.g i.e etc vs cf al Dr Mr Mrs Ms Fig No St");
}

// The length of the first sentence, with the space after it.
size_t sentence_length(std::string_view text) {
  bool in_code = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '`') in_code = !in_code;
    const std::string_view rest = text.substr(at);
    const bool wide = !text::is_ascii(c) &&
                      (rest.starts_with("。") || rest.starts_with("！") || rest.starts_with("？"));
    if (in_code || (!wide && c != '.' && c != '!' && c != '?')) continue;
    std::string_view next = rest.substr(wide ? 3 : 1);
    const std::initializer_list<std::string_view> closers{")", "\"", "*", "_", "”", "）", "」"};
    while (std::ranges::any_of(closers, [&](auto closer) { return text::consume(next, closer); })) {
    }
    if (!wide && !next.empty() && !text::is_space(next[0])) continue;
    next = text::trim_left(next);
    if (!wide && !next.empty() && (text::is_lower(next[0]) || is_abbreviation(text.substr(0, at))))
      continue;
    return text.size() - next.size();
  }
  return text.size();
}

// The kind of the block that starts at `line`, and where it ends.
std::pair<Kind, size_t> block_at(const Document& document, size_t line, std::string_view previous) {
  const auto run_end = [&](auto belongs) {
    size_t end = line + 1;
    while (end < document.size() && belongs(document[end])) ++end;
    return end;
  };
  const std::string_view first = document[line];
  if (const std::string_view fence = fence_of(first); !fence.empty()) {
    const size_t closing =
        run_end([&](auto next) { return !text::trim_left(next).starts_with(fence); });
    return {Kind::kBlock, std::min(closing + 1, document.size())};
  }
  if (is_hash_heading(first)) return {Kind::kHeading, line + 1};
  if (line + 1 < document.size() && is_underline(document[line + 1]))
    return {Kind::kHeading, line + 2};
  if (first.starts_with('|'))
    return {Kind::kBlock, run_end([](auto next) { return next.starts_with('|'); })};
  if (first.starts_with(".. code") ||
      (text::indent_of(first) >= 2 && text::trim_right(previous).ends_with("::"))) {
    const size_t indent = std::max<size_t>(1, text::indent_of(first));
    const auto is_inside = [&](auto next) {
      return text::is_blank(next) || text::indent_of(next) >= indent;
    };
    return {Kind::kBlock, run_end(is_inside)};
  }
  return {Kind::kSentence, run_end([](auto next) {
            return !text::is_blank(next) && !starts_item(next) && fence_of(next).empty() &&
                   !is_hash_heading(next) && !next.starts_with('|');
          })};
}

}  // namespace

std::vector<Passage> split_passages(const Document& document) {
  std::vector<Passage> passages;
  uint32_t paragraph = 0;
  for (size_t line = 0; line < document.size();) {
    auto [kind, end] = block_at(document, line, passages.empty() ? "" : passages.back().text);
    while (end < document.size() && text::is_blank(document[end])) ++end;
    std::string_view block = document.lines().slice({std::exchange(line, end), end});
    // A list shares the place of what introduces it, so that its items stay or go together.
    const bool follows_heading = passages.empty() || passages.back().kind == Kind::kHeading;
    paragraph = follows_heading ? 0 : paragraph + (starts_item(block) ? 0 : 1);
    for (uint32_t sentence = 0; !block.empty(); ++sentence) {
      const size_t length = kind == Kind::kSentence ? sentence_length(block) : block.size();
      passages.push_back({kind, block.substr(0, length), paragraph, sentence});
      block.remove_prefix(length);
    }
  }
  return passages;
}

}  // namespace ctxfold::fold
