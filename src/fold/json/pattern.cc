#include "fold/json/layout.h"

#include <algorithm>

namespace ctxfold::fold {
namespace {

using Id = JsonTree::Id;

constexpr size_t kMostKeys = 256;
constexpr size_t kDeepestPattern = 4;

// Gives each member of an object to the slot of its key, which is added if it is new. False if the
// keys are not in the order of the slots.
bool add_members(const JsonTree& tree, Id object, Pattern& slots) {
  auto next = slots.begin();
  for (Id member = object + 1; member < tree.after(object); member = tree.after(member)) {
    const std::string_view key = tree.key(member);
    auto slot = std::ranges::find(next, slots.end(), key, &Slot::key);
    if (slot == slots.end()) {
      if (slots.size() == kMostKeys || std::ranges::count(slots, key, &Slot::key) > 0) return false;
      slot = slots.insert(next, {.key = key});
    }
    slot->values.push_back(member);
    next = slot + 1;
  }
  return true;
}

std::optional<Pattern> gather_slots(const JsonTree& tree, std::span<const Id> objects) {
  Pattern slots;
  // The fullest object says most about the order of the keys.
  const Id fullest = std::ranges::max(objects, {}, [&](Id id) { return tree.after(id) - id; });
  if (!tree.is_object(fullest) || !add_members(tree, fullest, slots)) return std::nullopt;
  for (Slot& slot : slots) slot.values.clear();
  for (const Id object : objects) {
    if (!tree.is_object(object) || !add_members(tree, object, slots)) return std::nullopt;
  }
  size_t members = 0;
  for (const Slot& slot : slots) members += slot.values.size();
  // A reader loses count in rows that are mostly empty.
  if (members == 0 || 2 * members < slots.size() * objects.size()) return std::nullopt;
  return slots;
}

}  // namespace

std::optional<Pattern> find_pattern(const JsonTree& tree, std::span<const Id> objects,
                                    size_t depth) {
  std::optional<Pattern> pattern = gather_slots(tree, objects);
  if (!pattern) return std::nullopt;
  for (Slot& slot : *pattern) {
    if (slot.values.size() < objects.size()) continue;
    const std::string_view first = tree.raw(slot.values[0]);
    if (std::ranges::all_of(slot.values, [&](Id value) { return tree.raw(value) == first; })) {
      slot.kind = Slot::Kind::kConstant;
    } else if (auto inner = depth < kDeepestPattern ? find_pattern(tree, slot.values, depth + 1)
                                                    : std::nullopt) {
      slot.kind = Slot::Kind::kObject;
      slot.slots = std::move(*inner);
    }
  }
  return pattern;
}

void collect_cells(const JsonTree& tree, const Pattern& pattern, Id object,
                   std::vector<Id>& cells) {
  Id member = object + 1;
  for (const Slot& slot : pattern) {
    const bool present = member < tree.after(object) && tree.key(member) == slot.key;
    if (slot.kind == Slot::Kind::kCell) cells.push_back(present ? member : kAbsent);
    if (slot.kind == Slot::Kind::kObject) collect_cells(tree, slot.slots, member, cells);
    if (present) member = tree.after(member);
  }
}

size_t pattern_size(const JsonTree& tree, const Pattern& pattern) {
  size_t bytes = 1;
  for (const Slot& slot : pattern) {
    bytes += slot.key.size() + 3;
    if (slot.kind == Slot::Kind::kConstant) bytes += tree.compact_size(slot.values[0]);
    if (slot.kind == Slot::Kind::kObject) bytes += pattern_size(tree, slot.slots);
  }
  return bytes;
}

}  // namespace ctxfold::fold
