#pragma once

#include <chrono>
#include <cstdint>

#include "ctxfold/conversation.h"

namespace ctxfold::models {

// What a provider charges for a token, in units of one uncached input token. The defaults are
// Anthropic's.
struct Prices {
  double read = 0.1;
  double write = 1.25;
  double output = 5;
  // After a change, a hit is sought only this many blocks back from the end of the request, and
  // otherwise all messages are written again. SIZE_MAX: the longest common prefix hits.
  size_t lookback_blocks = 20;
  // After a pause this long, the cache is gone.
  std::chrono::milliseconds cache_lifetime = std::chrono::minutes(5);

  bool has_cache() const { return read < write; }
};

// `saw_cache_hits`: the provider has reported some, whatever its price list says.
Prices prices_of(const Model& model, bool saw_cache_hits);

}  // namespace ctxfold::models
