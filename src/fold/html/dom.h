// Gumbo's tree of a page.
#pragma once

#include <gumbo.h>

#include <chrono>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::fold {

class Dom {
 public:
  // Throws if the parser takes far more time or memory than a page of this size should, which
  // broken markup can make it do in spite of screen_html().
  explicit Dom(std::string page);

  const GumboNode& root() const { return *root_; }

 private:
  void* allocate(size_t bytes);

  std::string page_;
  // Holds the whole tree, whose own destructor would recurse.
  std::pmr::monotonic_buffer_resource arena_;
  size_t bytes_left_;
  size_t allocations_ = 0;
  std::chrono::steady_clock::time_point deadline_;
  const GumboNode* root_;
};

inline bool is_element(const GumboNode& node) { return node.type == GUMBO_NODE_ELEMENT; }
inline bool is_text(const GumboNode& node) {
  return node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE;
}

// None for a node that is no element.
std::span<const GumboNode* const> children_of(const GumboNode& node);
// Null if it is absent.
const char* find_attribute(const GumboNode& element, const char* name);
// Empty if it is absent.
std::string_view attribute(const GumboNode& element, const char* name);

// Visits a node and all below it in order, without recursion. `visit` returns whether to enter.
template <typename Visit>
void for_each_node(const GumboNode& top, Visit visit) {
  for (std::vector<const GumboNode*> waiting{&top}; !waiting.empty();) {
    const GumboNode& node = *waiting.back();
    waiting.pop_back();
    const auto children = children_of(node);
    if (visit(node)) waiting.insert(waiting.end(), children.rbegin(), children.rend());
  }
}

// The text below a node as it is written, with a line break for each <br>.
std::string text_of(const GumboNode& node);

}  // namespace ctxfold::fold
