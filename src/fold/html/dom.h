// Lexbor's tree of a page, with the line on which each text and image starts.
#pragma once

#include <lexbor/dom/interfaces/node.h>
#include <lexbor/tag/const.h>

#include <deque>
#include <memory>
#include <string>
#include <string_view>

namespace ctxfold::fold {

using HtmlNode = lxb_dom_node_t;

class Dom {
 public:
  // Throws if the parser needs far more work or memory than a page of this size should, which
  // broken markup can make it do in spite of screen_html().
  explicit Dom(std::string_view page);

  const HtmlNode& root() const;

 private:
  std::deque<size_t> lines_;  // the nodes point into it
  std::shared_ptr<lxb_dom_document_t> document_;
};

inline bool is_element(const HtmlNode& node) { return node.type == LXB_DOM_NODE_TYPE_ELEMENT; }
inline bool is_text(const HtmlNode& node) { return node.type == LXB_DOM_NODE_TYPE_TEXT; }
inline lxb_tag_id_t tag_of(const HtmlNode& node) { return node.local_name; }

// In lower case.
std::string_view tag_name(const HtmlNode& element);
std::string_view characters_of(const HtmlNode& text);
// From 0, for a text or an element.
size_t first_line_of(const HtmlNode& node);

bool has_attributes(const HtmlNode& element);
bool has_attribute(const HtmlNode& element, std::string_view name);
// Empty if it is absent.
std::string_view attribute(const HtmlNode& element, std::string_view name);

// Visits a node and all below it in order, without recursion. `visit` returns whether to enter.
template <typename Visit>
void for_each_node(const HtmlNode& top, Visit visit) {
  for (const HtmlNode* node = &top;;) {
    if (visit(*node) && node->first_child != nullptr) {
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
