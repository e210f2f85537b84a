#include "fold/prose/passages.h"

#include <algorithm>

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

class Splitter {
 public:
  explicit Splitter(const Document& document) : document_(document) {}

  std::vector<Passage> split() && {
    for (size_t line = 0; line < document_.size();) {
      auto [kind, end] = block_at(line);
      while (end < document_.size() && text::is_blank(document_[end])) ++end;
      add(kind, document_.lines().slice({line, end}));
      line = end;
    }
    return std::move(passages_);
  }

 private:
  template <typename Belongs>
  size_t run_end(size_t line, Belongs belongs) const {
    while (line < document_.size() && belongs(document_[line])) ++line;
    return line;
  }

  std::pair<Kind, size_t> block_at(size_t line) const {
    const std::string_view first = document_[line];
    if (const std::string_view fence = fence_of(first); !fence.empty()) {
      const size_t closing =
          run_end(line + 1, [&](auto next) { return !text::trim_left(next).starts_with(fence); });
      return {Kind::kCode, std::min(closing + 1, document_.size())};
    }
    if (is_hash_heading(first)) return {Kind::kHeading, line + 1};
    if (line + 1 < document_.size() && is_underline(document_[line + 1]))
      return {Kind::kHeading, line + 2};
    if (first.starts_with('|'))
      return {Kind::kTable, run_end(line, [](auto next) { return next.starts_with('|'); })};
    if (first.starts_with(".. code") || (text::indent_of(first) >= 2 && follows_double_colon())) {
      const size_t indent = first[0] == '.' ? 1 : text::indent_of(first);
      return {Kind::kCode, run_end(line + 1, [&](auto next) {
                return text::is_blank(next) || text::indent_of(next) >= indent;
              })};
    }
    return {Kind::kSentence, run_end(line + 1, [](auto next) {
              return !text::is_blank(next) && !starts_item(next) && fence_of(next).empty() &&
                     !is_hash_heading(next) && !next.starts_with('|');
            })};
  }

  bool follows_double_colon() const {
    return !passages_.empty() && text::trim_right(passages_.back().text).ends_with("::");
  }

  void add(Kind kind, std::string_view block) {
    // A list shares the place of what introduces it, so that its items stay or go together.
    const bool follows_heading = passages_.empty() || passages_.back().kind == Kind::kHeading;
    if (!follows_heading && !starts_item(block)) ++paragraph_;
    for (uint32_t sentence = 0; !block.empty(); ++sentence) {
      const size_t length = kind == Kind::kSentence ? sentence_length(block) : block.size();
      passages_.push_back({kind, block.substr(0, length), paragraph_, sentence});
      block.remove_prefix(length);
    }
    if (kind == Kind::kHeading) paragraph_ = 0;
  }

  const Document& document_;
  std::vector<Passage> passages_;
  uint32_t paragraph_ = 0;
};

}  // namespace

std::vector<Passage> split_passages(const Document& document) { return Splitter(document).split(); }

}  // namespace ctxfold::fold
