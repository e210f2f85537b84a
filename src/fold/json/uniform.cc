#include "fold/json/uniform.h"

#include <algorithm>
#include <string_view>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

bool holds_records(const text::JsonTree& tree, text::JsonTree::Id container, size_t fewest) {
  // The members of a smaller object are fields, even if they open alike.
  constexpr size_t kSmallestMap = 24;
  size_t children = 0;
  size_t alike = 0;
  std::string_view previous_key;
  for (auto child = container + 1; child < tree.after(container); child = tree.after(child)) {
    const bool has_members = tree.is_object(child) && tree.after(child) > child + 1;
    const std::string_view first_key = has_members ? tree.key(child + 1) : std::string_view();
    // A map of versions to dates has like values too, under keys that are no names.
    const bool is_entry =
        !has_members && tree.is_object(container) && text::is_digit(tree.key(child)[1]);
    alike += is_entry || (has_members && first_key == previous_key) ? 1 : 0;
    previous_key = first_key;
    ++children;
  }
  if (tree.is_array(container)) return children >= fewest;
  return children >= std::max(fewest, kSmallestMap) && 2 * alike >= children;
}

}  // namespace

bool is_uniform_data(const text::JsonTree& tree, text::JsonTree::Id root, size_t fewest) {
  size_t bytes = 0;
  for (auto id = root; id < tree.after(root);) {
    const bool is_sequence = !tree.is_scalar(id) && holds_records(tree, id, fewest);
    bytes += is_sequence ? tree.compact_size(id) : 0;
    id = is_sequence ? tree.after(id) : id + 1;
  }
  return 2 * bytes >= tree.compact_size(root);
}

bool is_thread(const text::JsonTree& tree) {
  size_t bytes = 0;
  for (text::JsonTree::Id id = 1; id < tree.size(); ++id) {
    if (tree.is_string(id) && text::contains(tree.raw(id), " ") &&
        text::is_one_of(text::without_quotes(tree.key(id)), "body comment text content"))
      bytes += tree.raw(id).size();
  }
  return 10 * bytes > tree.compact_size(text::JsonTree::kStream);
}

}  // namespace ctxfold::fold
