// What the objects of an array have in common, so that it can be said once.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "text/json_tree.h"

namespace ctxfold::fold {

using text::JsonTree;
using text::without_quotes;

// One key of the objects.
struct Slot {
  enum class Kind {
    kCell,      // each row gives its value, if it has the key
    kConstant,  // every object has the same value
    kObject,    // every object has an object here, described by `slots`
  };
  Kind kind = Kind::kCell;
  std::string_view key;
  std::vector<JsonTree::Id> values;
  std::vector<Slot> slots;
};

using Pattern = std::vector<Slot>;

// Empty unless the values are objects that mostly share their keys, in one order.
std::optional<Pattern> find_pattern(const JsonTree& tree, std::span<const JsonTree::Id> objects,
                                    size_t depth = 1);

inline constexpr JsonTree::Id kAbsent = JsonTree::kStream;

// Appends an object's value for each cell of its pattern, or kAbsent.
void collect_cells(const JsonTree& tree, const Pattern& pattern, JsonTree::Id object,
                   std::vector<JsonTree::Id>& cells);

// The bytes that the pattern takes when written.
size_t pattern_size(const JsonTree& tree, const Pattern& pattern);

}  // namespace ctxfold::fold
