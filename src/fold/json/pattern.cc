#include "fold/json/pattern.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace ctxfold::fold {
namespace {

using Id = JsonTree::Id;

constexpr size_t kMostKeys = 256;
constexpr size_t kDeepestPattern = 4;

// Pairs of slots whose keys follow each other in some object.
using Successions = std::set<std::pair<size_t, size_t>>;

// Puts the slots in an order that agrees with every object, if there is one.
std::optional<Pattern> in_key_order(Pattern slots, const Successions& successions) {
  std::vector<size_t> waiting_for(slots.size());
  for (const auto& [before, after] : successions) ++waiting_for[after];
  Pattern ordered;
  while (ordered.size() < slots.size()) {
    const auto next = static_cast<size_t>(std::ranges::find(waiting_for, 0) - waiting_for.begin());
    if (next == slots.size()) return std::nullopt;
    waiting_for[next] = SIZE_MAX;
    for (auto pair = successions.lower_bound({next, 0});
         pair != successions.end() && pair->first == next; ++pair) {
      --waiting_for[pair->second];
    }
    ordered.push_back(std::move(slots[next]));
  }
  return ordered;
}

std::optional<Pattern> gather_slots(const JsonTree& tree, std::span<const Id> objects) {
  Pattern slots;
  std::unordered_map<std::string_view, size_t> slot_of_key;
  Successions successions;
  std::vector<size_t> last_successor;
  size_t members = 0;
  for (const Id object : objects) {
    if (!tree.is_object(object)) return std::nullopt;
    size_t previous = SIZE_MAX;
    for (Id member = object + 1; member < tree.after(object); member = tree.after(member)) {
      // Most objects repeat the keys of the one before.
      size_t slot = previous == SIZE_MAX ? SIZE_MAX : last_successor[previous];
      if (slot == SIZE_MAX || slots[slot].key != tree.key(member)) {
        slot = slot_of_key.try_emplace(tree.key(member), slots.size()).first->second;
        if (slot == kMostKeys) return std::nullopt;
        if (slot == slots.size()) slots.push_back({.key = tree.key(member)});
        last_successor.resize(slots.size(), SIZE_MAX);
        if (previous != SIZE_MAX) successions.emplace(previous, last_successor[previous] = slot);
      }
      slots[slot].values.push_back(member);
      previous = slot;
      ++members;
    }
  }
  // A reader loses count in rows that are mostly empty.
  if (members == 0 || 2 * members < slots.size() * objects.size()) return std::nullopt;
  return in_key_order(std::move(slots), successions);
}

std::optional<Pattern> describe(const JsonTree& tree, std::span<const Id> objects, size_t depth) {
  std::optional<Pattern> pattern = gather_slots(tree, objects);
  if (!pattern) return std::nullopt;
  for (Slot& slot : *pattern) {
    if (slot.values.size() < objects.size()) continue;
    const std::string_view first = tree.raw(slot.values[0]);
    if (std::ranges::all_of(slot.values, [&](Id value) { return tree.raw(value) == first; })) {
      slot.kind = Slot::Kind::kConstant;
    } else if (auto inner = depth < kDeepestPattern ? describe(tree, slot.values, depth + 1)
                                                    : std::nullopt) {
      slot.kind = Slot::Kind::kObject;
      slot.slots = std::move(*inner);
    }
  }
  return pattern;
}

}  // namespace

std::optional<Pattern> find_pattern(const JsonTree& tree, std::span<const Id> objects) {
  return describe(tree, objects, 1);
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
