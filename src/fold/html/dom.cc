#include "fold/html/dom.h"

#include <stdexcept>

namespace ctxfold::fold {
namespace {

constexpr size_t kLeastMemory = 1 << 20;
constexpr size_t kMemoryPerByte = 120;
constexpr std::chrono::milliseconds kLeastTime{500};
constexpr std::chrono::microseconds kTimePerByte{1};
constexpr size_t kAllocationsBetweenChecks = 1024;

}  // namespace

Dom::Dom(std::string page)
    : page_(std::move(page)),
      bytes_left_(kLeastMemory + kMemoryPerByte * page_.size()),
      deadline_(std::chrono::steady_clock::now() + kLeastTime +
                kTimePerByte * static_cast<int64_t>(page_.size())) {
  GumboOptions options = kGumboDefaultOptions;
  options.userdata = this;
  options.allocator = [](void* dom, size_t size) { return static_cast<Dom*>(dom)->allocate(size); };
  options.deallocator = [](void* /*dom*/, void* /*memory*/) {};
  options.max_errors = 0;  // each would hold a copy of the stack of open elements
  root_ = gumbo_parse_with_options(&options, page_.data(), page_.size())->root;
}

// The allocator is the only place from which the parser can be stopped.
void* Dom::allocate(size_t bytes) {
  const bool late = ++allocations_ % kAllocationsBetweenChecks == 0 &&
                    std::chrono::steady_clock::now() > deadline_;
  if (late || bytes > bytes_left_) throw std::runtime_error("the page is too costly to parse");
  bytes_left_ -= bytes;
  return arena_.allocate(std::max<size_t>(bytes, 1), alignof(void*));
}

std::span<const GumboNode* const> children_of(const GumboNode& node) {
  if (!is_element(node)) return {};
  const GumboVector& children = node.v.element.children;
  return {reinterpret_cast<const GumboNode* const*>(children.data), children.length};
}

const char* find_attribute(const GumboNode& element, const char* name) {
  const GumboAttribute* found = gumbo_get_attribute(&element.v.element.attributes, name);
  return found != nullptr ? found->value : nullptr;
}

std::string_view attribute(const GumboNode& element, const char* name) {
  const char* value = find_attribute(element, name);
  return value != nullptr ? value : "";
}

std::string text_of(const GumboNode& node) {
  std::string text;
  for_each_node(node, [&](const GumboNode& below) {
    if (is_text(below)) text += below.v.text.text;
    if (!is_element(below)) return false;
    // Highlighters put each line of code in a <div>, and each variant of it in a <code>.
    const GumboTag tag = below.v.element.tag;
    const size_t place = below.index_within_parent;
    const GumboNode* before =
        &below != &node && place > 0 ? children_of(*below.parent)[place - 1] : nullptr;
    const bool starts_line =
        tag == GUMBO_TAG_DIV || (tag == GUMBO_TAG_CODE && before != nullptr &&
                                 is_element(*before) && before->v.element.tag == tag);
    if (tag == GUMBO_TAG_BR || (starts_line && !text.empty() && text.back() != '\n')) text += '\n';
    return tag != GUMBO_TAG_BUTTON;
  });
  return text;
}

}  // namespace ctxfold::fold
