#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ctxfold::fold {

// A key for each message, equal for those that have the same frame and differ in the names that
// fill it, as "sorts rows ... good" and "adds up ... good" do. A message's frame is its commonest
// words, so this needs no vocabulary. `lines` says how many lines each message stands for.
// The key is 0 for a message that has no common word.
std::vector<uint64_t> family_keys(std::span<const std::string_view> messages,
                                  std::span<const uint32_t> lines);

}  // namespace ctxfold::fold
