#include "fold/html/blocks.h"

#include <algorithm>
#include <utility>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using Kind = PageBlock::Kind;

// Extends `lines` over an image, or over the text below a node.
void cover(const HtmlNode& top, text::LineRange& lines) {
  for_each_node(top, [&](const HtmlNode& node) {
    const bool image = &node == &top && is_image(node);
    if (!image && (!is_text(node) || text::is_blank(characters_of(node)))) return !is_image(node);
    const size_t first = first_line_of(node);
    const std::string_view source = image ? "" : text::trim_right(characters_of(node));
    const size_t end = first + 1 + static_cast<size_t>(std::ranges::count(source, '\n'));
    lines = {lines.empty() ? first : std::min(lines.begin, first), std::max(lines.end, end)};
    return false;
  });
}

}  // namespace

void BlockWriter::add_words(const HtmlNode& source, std::string_view words) {
  for (const char c : words) {
    if (text::is_space(c)) {
      space_waits_ = true;
      continue;
    }
    if (space_waits_ && !at_start_) text_ += ' ';
    space_waits_ = at_start_ = false;
    if (c == '|' && kind_ == Kind::kRow) text_ += '\\';
    text_ += c;
  }
  if (text::is_blank(words)) return;
  cover(source, lines_);
  if (lines_.empty()) lines_ = {first_line_of(source), first_line_of(source) + 1};
}

void BlockWriter::add_verbatim_block(const HtmlNode& source, std::string text) {
  flush();
  prefix_.clear();
  text_ = std::move(text);
  cover(source, lines_);
  flush();
}

void BlockWriter::omit(const HtmlNode& source) {
  text::LineRange lines;
  cover(source, lines);
  if (lines.empty()) return;
  end_block();
  if (blocks_.empty() || blocks_.back().kind != Kind::kOmitted) blocks_.push_back({Kind::kOmitted});
  cover(source, blocks_.back().lines);
}

void BlockWriter::end_block() {
  space_waits_ = true;
  if (!in_line()) flush();
}

void BlockWriter::begin_line(Kind kind, std::string prefix) {
  flush();
  kind_ = kind;
  prefix_ = std::move(prefix);
}

void BlockWriter::end_line() {
  flush();
  kind_ = Kind::kText;
  prefix_.clear();
}

std::string BlockWriter::end_cell(size_t columns) {
  std::string cell = text_.substr(cell_start_);
  add_cells(std::string(columns, '|'));
  at_start_ = true;
  return cell;
}

void BlockWriter::enclose(Position start, std::string_view opener, std::string_view closer) {
  if (blocks_.size() != start.block || text_.size() <= start.offset) return;
  text_.insert(start.offset + (text_[start.offset] == ' ' ? 1 : 0), opener);
  text_ += closer;
}

std::vector<PageBlock> BlockWriter::finish() && {
  flush();
  return std::move(blocks_);
}

void BlockWriter::flush() {
  if (!lines_.empty()) blocks_.push_back({kind_, std::exchange(prefix_, {}) + text_, lines_});
  text_.clear();
  cell_start_ = 0;
  lines_ = {};
  at_start_ = true;
}

}  // namespace ctxfold::fold
