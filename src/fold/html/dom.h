// Lexbor's tree of a page, with the line on which each text and image starts.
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

}  // namespace ctxfold::fold
