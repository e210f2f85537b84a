// Lexbor's tree of a page: where each text and image starts, and what each element is to a reader.
#pragma once

#include <lexbor/dom/interfaces/node.h>
#include <lexbor/tag/const.h>

#include <memory>
#include <string>
#include <string_view>

namespace ctxfold::fold {

using HtmlNode = lxb_dom_node_t;

// The root, which owns the tree. Null if the parser was stopped: broken markup can make it need far
// more work or memory than a page of this size should.
std::shared_ptr<const HtmlNode> parse_html(std::string_view page);

inline bool is_element(const HtmlNode& node) { return node.type == LXB_DOM_NODE_TYPE_ELEMENT; }
inline bool is_text(const HtmlNode& node) { return node.type == LXB_DOM_NODE_TYPE_TEXT; }
inline lxb_tag_id_t tag_of(const HtmlNode& node) { return node.local_name; }
inline bool is_image(const HtmlNode& node) {
  return tag_of(node) == LXB_TAG_IMG || tag_of(node) == LXB_TAG_SVG;
}

// Scripts, styles, menus of options and the like, of which a reader sees no text.
bool is_unread(const HtmlNode& node);

// In lower case.
std::string_view tag_name(const HtmlNode& element);
std::string_view characters_of(const HtmlNode& text);
// From 0, for a text or an element.
size_t first_line_of(const HtmlNode& node);

bool has_attribute(const HtmlNode& element, std::string_view name);
// Empty if it is absent.
std::string_view attribute(const HtmlNode& element, std::string_view name);

// Visits a node and all that is read below it, without recursion. `visit` returns whether to enter.
template <typename Visit>
void for_each_node(const HtmlNode& top, Visit visit) {
  for (const HtmlNode* node = &top;;) {
    if (!is_unread(*node) && visit(*node) && node->first_child != nullptr) {
      node = node->first_child;
      continue;
    }
    while (node != &top && node->next == nullptr) node = node->parent;
    if (node == &top) return;
    node = node->next;
  }
}

// The text below a node as it is written, with a line break for each <br>.
std::string text_of(const HtmlNode& node);

// Whether an element that has no markup of its own stands on lines of its own.
bool is_block(const HtmlNode& element);

// Older pages use tables to place their parts.
bool is_layout_row(const HtmlNode& row, bool has_cells_from_above);

// "[x]" or "[ ]" for a check box, and "![label]" for a labelled image or icon. Empty for all else.
// In a table or a list, an icon without a label may be a yes or a no, so with `is_entry` it is
// named after its class or file.
std::string sign_of(const HtmlNode& element, bool is_entry);

// Navigation, banners, footers, controls and hidden parts.
bool is_furniture(const HtmlNode& element);

// The element that the page marks as its content, if that holds much of its text; else `root`.
const HtmlNode* find_main_content(const HtmlNode& root);

// A <math> element on one line: the TeX that it carries, or else its parts with their operators
// written out, as in "1/2" and "x^(n+1)".
std::string formula_of(const HtmlNode& math);

// Whether an element only draws the formula before it again, for browsers without MathML.
bool redraws_formula(const HtmlNode& element);

}  // namespace ctxfold::fold
