#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>

#include "fold/html/blocks.h"
#include "fold/html/dom.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

using Kind = PageBlock::Kind;

// Below this, elements give their plain text, which bounds the recursion.
constexpr size_t kDeepest = 200;
constexpr size_t kWidestCell = 20;

size_t number_in(const HtmlNode& element, const char* name) {
  std::string_view value = attribute(element, name);
  return text::consume_number(value).value_or(1);
}

// Cells that reach down into later rows of a table. Markdown has none, so they are repeated.
class RowSpans {
 public:
  void start_row() { column_ = 0; }
  bool reach_this_row() const {
    return std::ranges::any_of(spans_, [](const Span& span) { return span.rows_left > 0; });
  }

  // The cells from above that come next in this row, each with the bar that ends it. At the end
  // of a row, that is all that are left.
  std::string take_due(bool ends_row) {
    std::string cells;
    for (size_t empty = 0; column_ < spans_.size(); ++column_) {
      Span& span = spans_[column_];
      if (span.rows_left == 0 && !ends_row) break;
      if (span.rows_left == 0) {
        ++empty;
        continue;
      }
      --span.rows_left;
      cells += std::string(empty, '|') + span.text + '|';
      empty = 0;
    }
    return cells;
  }

  // The row's own next cell.
  void add(const std::string& text, size_t columns, size_t rows) {
    if (rows > 1 && column_ + columns <= kMostColumns) {
      spans_.resize(std::max(spans_.size(), column_ + columns));
      for (size_t i = 0; i < columns; ++i) spans_[column_ + i] = {i == 0 ? text : "", rows - 1};
    }
    column_ += columns;
  }

 private:
  static constexpr size_t kMostColumns = 64;
  struct Span {
    std::string text;
    size_t rows_left = 0;
  };
  std::vector<Span> spans_;
  size_t column_ = 0;
};

class Converter {
 public:
  explicit Converter(const HtmlNode& root) : main_(find_main_content(root)) {
    for (const HtmlNode* node = main_; node != nullptr; node = node->parent)
      around_main_.insert(node);
    convert(root);
  }

  std::vector<PageBlock> blocks() && { return std::move(out_).finish(); }

 private:
  bool is_wanted(const HtmlNode& node) const {
    if (!is_element(node)) return in_main_;
    const lxb_tag_id_t tag = tag_of(node);
    return tag == LXB_TAG_HEAD || tag == LXB_TAG_TITLE || (in_main_ && !is_furniture(node)) ||
           around_main_.contains(&node);
  }

  void convert(const HtmlNode& node) {
    if (is_unread(node)) return;
    if (!is_wanted(node)) return out_.omit(node);
    if (is_text(node)) return out_.add_words(node, characters_of(node));
    if (!is_element(node) || redraws_formula(node)) return;
    if (const std::string sign = sign_of(node, entries_ > 0 && links_ == 0); !sign.empty())
      return out_.add_words(node, sign);
    if (is_image(node)) return;
    if (depth_ == kDeepest) return out_.add_words(node, text_of(node));
    ++depth_;
    if (&node == main_) in_main_ = true;
    convert_element(node);
    if (&node == main_) in_main_ = false;
    --depth_;
  }

  void convert_children(const HtmlNode& node) {
    for (const HtmlNode* child = node.first_child; child != nullptr; child = child->next)
      convert(*child);
  }

  void convert_element(const HtmlNode& node) {
    const lxb_tag_id_t tag = tag_of(node);
    if (tag >= LXB_TAG_H1 && tag <= LXB_TAG_H6)
      return write_heading(node, std::string(tag - LXB_TAG_H1 + 1, '#') + ' ');
    switch (tag) {
      case LXB_TAG_TITLE:
        return write_heading(node, "Title: ");
      case LXB_TAG_BLOCKQUOTE:
        return write_block(node, "> ");
      case LXB_TAG_UL:
      case LXB_TAG_OL:
        return write_list(node);
      case LXB_TAG_LI:
        return write_entry(node, next_bullet());
      case LXB_TAG_THEAD:
      case LXB_TAG_TBODY:
      case LXB_TAG_TFOOT:
        return write_rows(node);
      case LXB_TAG_TR:
        return write_row(node);
      case LXB_TAG_TD:
      case LXB_TAG_TH:
        return write_cell(node);
      case LXB_TAG_PRE:
        return write_code(node);
      case LXB_TAG_CODE:
      case LXB_TAG_KBD:
      case LXB_TAG_SAMP:
      case LXB_TAG_TT:
        return write_inline_code(node);
      case LXB_TAG_DEL:
      case LXB_TAG_S:
      case LXB_TAG_STRIKE:
        return write_between("~~", node, "~~");
      case LXB_TAG_SUP:
        return write_between("^", node, "");
      case LXB_TAG_SUB:
        return write_between("_", node, "");
      case LXB_TAG_A:
        return write_link(node);
      case LXB_TAG_MATH:
        return out_.add_words(node, formula_of(node));
      case LXB_TAG_BUTTON:
        // An accordion puts its headings in buttons.
        if (out_.in_heading() && !out_.has_text()) convert_children(node);
        return;
      default:
        return is_block(node) ? write_block(node, "") : convert_children(node);
    }
  }

  void write_between(std::string_view opener, const HtmlNode& node, std::string_view closer) {
    const BlockWriter::Position start = out_.position();
    convert_children(node);
    out_.enclose(start, opener, closer);
  }

  void write_inline_code(const HtmlNode& node) {
    const BlockWriter::Position start = out_.position();
    out_.add_words(node, text_of(node));
    if (!out_.in_heading()) out_.enclose(start, "`", "`");
  }

  // A list's item or a table's cell.
  void write_entry(const HtmlNode& node, const std::string& prefix) {
    ++entries_;
    write_block(node, prefix);
    --entries_;
  }

  void write_block(const HtmlNode& node, const std::string& prefix) {
    out_.end_block();
    const bool has_prefix = !prefix.empty() && !out_.in_line();
    if (has_prefix) out_.set_prefix(prefix);
    convert_children(node);
    out_.end_block();
    if (has_prefix) out_.set_prefix("");
  }

  void write_heading(const HtmlNode& node, std::string prefix) {
    if (out_.in_line()) return write_block(node, "");
    out_.begin_line(Kind::kHeading, std::move(prefix));
    tag_of(node) == LXB_TAG_TITLE ? out_.add_words(node, text_of(node)) : convert_children(node);
    out_.end_line();
  }

  void write_rows(const HtmlNode& node) {
    RowSpans outer = std::exchange(spans_, {});
    write_block(node, "");
    spans_ = std::move(outer);
  }

  void write_row(const HtmlNode& node) {
    spans_.start_row();
    if (out_.in_line() || is_layout_row(node, spans_.reach_this_row())) {
      spans_.take_due(true);
      return write_block(node, "");
    }
    out_.begin_line(Kind::kRow, "|");
    convert_children(node);
    out_.add_cells(spans_.take_due(true));
    out_.end_line();
  }

  void write_cell(const HtmlNode& node) {
    constexpr size_t kLongestRepeat = 80;
    if (!out_.in_line()) return write_block(node, "");
    out_.add_cells(spans_.take_due(false));
    write_entry(node, "");
    const size_t columns = std::clamp<size_t>(number_in(node, "colspan"), 1, kWidestCell);
    // Zero stands for all the rows that are left.
    const size_t rows = number_in(node, "rowspan");
    spans_.add(text::abbreviate(out_.end_cell(columns), kLongestRepeat), columns,
               rows == 0 ? SIZE_MAX : rows);
  }

  void write_list(const HtmlNode& node) {
    const bool ordered = tag_of(node) == LXB_TAG_OL;
    list_numbers_.push_back(ordered ? std::optional(number_in(node, "start")) : std::nullopt);
    write_block(node, "");
    list_numbers_.pop_back();
  }

  std::string next_bullet() {
    if (list_numbers_.empty()) return "- ";
    const std::string indent(2 * (list_numbers_.size() - 1), ' ');
    std::optional<size_t>& number = list_numbers_.back();
    return number ? text::concat(indent, (*number)++, ". ") : indent + "- ";
  }

  void write_code(const HtmlNode& node) {
    const std::string code = text_of(node);
    if (out_.in_line() || text::is_blank(code)) return out_.add_words(node, code);
    const std::string_view fence = text::contains(code, "```") ? "````" : "```";
    out_.add_verbatim_block(node, text::concat(fence, '\n', text::trim_right(code), '\n', fence));
  }

  void write_link(const HtmlNode& node) {
    const std::string_view target = attribute(node, "href");
    const bool local = target.empty() || target.starts_with('#');
    // These link to the heading that they stand by.
    if (local && text::is_one_of(text::trim(text_of(node)), "# § ¶")) return;
    const BlockWriter::Position start = out_.position();
    ++links_;
    convert_children(node);
    --links_;
    const bool leads_away =
        !local && !target.starts_with("javascript:") && !target.starts_with("data:");
    if (leads_away && !out_.in_heading() && targets_.insert(target).second)
      out_.enclose(start, "[", text::concat("](", target, ')'));
  }

  const HtmlNode* main_;
  std::unordered_set<const HtmlNode*> around_main_;
  std::unordered_set<std::string_view> targets_;  // a link's address is given once
  std::vector<std::optional<size_t>> list_numbers_;
  BlockWriter out_;
  RowSpans spans_;
  // How many elements are open: in all, list items and cells, and links.
  size_t depth_ = 0;
  size_t entries_ = 0;
  size_t links_ = 0;
  bool in_main_ = false;
};

}  // namespace

std::vector<PageBlock> page_blocks(const HtmlNode& root) { return Converter(root).blocks(); }

}  // namespace ctxfold::fold
