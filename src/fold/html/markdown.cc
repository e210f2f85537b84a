#include "fold/html/markdown.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "fold/html/landmarks.h"
#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

using Kind = PageBlock::Kind;

// Below this, elements give their plain text, which bounds the recursion.
constexpr size_t kDeepest = 200;
constexpr size_t kWidestCell = 20;

enum class Role {
  kBlock,
  kHeading,
  kList,
  kItem,
  kRow,
  kCell,
  kPre,
  kCode,
  kLink,
  kImage,
  kBreak,
  kTitle,
  kQuote,
  kStruck,
  kRaised,
  kControl
};

const Role* role_of(const HtmlNode& element) {
  static const text::WordTable<Role> roles{
      {Role::kBlock,
       "p div section article main header aside dl dt dd table caption figure figcaption details "
       "summary form fieldset address center hr body"},
      {Role::kHeading, "h1 h2 h3 h4 h5 h6"},
      {Role::kList, "ul ol"},
      {Role::kItem, "li"},
      {Role::kRow, "tr"},
      {Role::kCell, "td th"},
      {Role::kPre, "pre"},
      {Role::kCode, "code kbd samp tt"},
      {Role::kLink, "a"},
      {Role::kImage, "img"},
      {Role::kBreak, "br"},
      {Role::kTitle, "title"},
      {Role::kQuote, "blockquote"},
      {Role::kStruck, "del s strike"},
      {Role::kRaised, "sup"},
      {Role::kControl, "button"}};
  return roles.find(tag_name(element));
}

// Older pages use tables to place their parts.
bool is_layout_row(const HtmlNode& row) {
  bool layout = false;
  size_t cells = 0;
  for_each_node(row, [&](const HtmlNode& node) {
    if (layout || !is_element(node)) return false;
    const lxb_tag_id_t tag = tag_of(node);
    cells += tag == LXB_TAG_TD || tag == LXB_TAG_TH ? 1 : 0;
    layout = tag == LXB_TAG_TABLE || tag == LXB_TAG_PRE || (tag >= LXB_TAG_H1 && tag <= LXB_TAG_H3);
    return true;
  });
  return layout || cells < 2;
}

size_t number_in(const HtmlNode& element, const char* name) {
  std::string_view value = attribute(element, name);
  return text::consume_number(value).value_or(1);
}

class Converter {
 public:
  explicit Converter(const HtmlNode& root) : main_(find_main_content(root)) {
    if (main_ == nullptr) main_ = &root;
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
    if (!is_wanted(node)) return out_.omit(node);
    if (is_text(node)) return out_.add_words(node, characters_of(node));
    if (!is_element(node)) return;
    if (depth_ == kDeepest) return out_.add_words(node, text_of(node));
    ++depth_;
    if (&node == main_) in_main_ = true;
    const Role* role = role_of(node);
    role != nullptr ? convert_as(*role, node) : convert_children(node);
    if (&node == main_) in_main_ = false;
    --depth_;
  }

  void convert_children(const HtmlNode& node) {
    for (const HtmlNode* child = node.first_child; child != nullptr; child = child->next)
      convert(*child);
  }

  void convert_as(Role role, const HtmlNode& node) {
    const BlockWriter::Position start = out_.position();
    switch (role) {
      case Role::kBlock:
        return write_block(node, "");
      case Role::kQuote:
        return write_block(node, "> ");
      case Role::kHeading:
        return write_line(node, Kind::kHeading,
                          std::string(tag_of(node) - LXB_TAG_H1 + 1, '#') + ' ');
      case Role::kTitle:
        return write_line(node, Kind::kHeading, "Title: ");
      case Role::kList:
        return write_list(node);
      case Role::kItem:
        return write_block(node, next_bullet());
      case Role::kRow:
        return is_layout_row(node) ? write_block(node, "") : write_line(node, Kind::kRow, "|");
      case Role::kCell:
        write_block(node, "");
        if (out_.in_line())
          out_.end_cell(std::clamp<size_t>(number_in(node, "colspan"), 1, kWidestCell));
        return;
      case Role::kPre:
        return write_code(node);
      case Role::kCode:
        out_.add_words(node, text_of(node));
        if (!out_.in_heading()) out_.enclose(start, "`", "`");
        return;
      case Role::kStruck:
        convert_children(node);
        return out_.enclose(start, "~~", "~~");
      case Role::kRaised:
        convert_children(node);
        return out_.enclose(start, "^", "");
      case Role::kLink:
        return write_link(node);
      case Role::kImage:
        out_.add_words(node, attribute(node, "alt"));
        return out_.enclose(start, "![", "]");
      case Role::kBreak:
        return out_.end_block();
      case Role::kControl:
        // An accordion puts its headings in buttons.
        if (out_.in_heading() && !out_.has_text()) convert_children(node);
        return;
    }
  }

  void write_block(const HtmlNode& node, const std::string& prefix) {
    out_.end_block();
    const bool has_prefix = !prefix.empty() && !out_.in_line();
    if (has_prefix) out_.set_prefix(prefix);
    convert_children(node);
    out_.end_block();
    if (has_prefix) out_.set_prefix("");
  }

  void write_line(const HtmlNode& node, Kind kind, std::string prefix) {
    if (out_.in_line()) return write_block(node, "");
    out_.begin_line(kind, std::move(prefix));
    tag_of(node) == LXB_TAG_TITLE ? out_.add_words(node, text_of(node)) : convert_children(node);
    out_.end_line();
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
    convert_children(node);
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
  size_t depth_ = 0;
  bool in_main_ = false;
};

}  // namespace

std::vector<PageBlock> page_blocks(const HtmlNode& root) { return Converter(root).blocks(); }

}  // namespace ctxfold::fold
