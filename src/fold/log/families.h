#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace ctxfold::fold {

struct CountedMessage {
  std::string_view text;
  uint32_t lines;  // how many it stands for
};

// A key for each message, equal for those that have the same frame and differ in the names that
// fill it, as "sorts rows ... good" and "adds up ... good" do. A message's frame is its commonest
// words, so this needs no vocabulary.
// The key is 0 for a message that has no common word.
std::vector<uint64_t> family_keys(size_t count,
                                  const std::function<CountedMessage(size_t)>& message_at);

}  // namespace ctxfold::fold
