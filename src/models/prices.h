#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace ctxfold::models {

// Every token of a request that is longer than `from_tokens` costs this many times as much.
struct LongContext {
  size_t from_tokens = SIZE_MAX;
  double input_factor = 1;  // cached or not
  double output_factor = 1;
};

// What a provider charges for a token, in units of one uncached input token. The defaults are
// Anthropic's.
struct Prices {
  double read = 0.1;
  double write = 1.25;
  double output = 5;
  // After a change, a hit is sought only this many blocks back from the end of the request, and
  // otherwise all messages are written again. SIZE_MAX: the longest common prefix hits.
  size_t lookback_blocks = 20;
  // After a pause this long, the cache is taken to be gone.
  std::chrono::milliseconds cache_lifetime = std::chrono::minutes(5);
  // The longer-lived cache, which a host has to ask for.
  double write_long = 2;
  std::chrono::milliseconds long_lifetime = std::chrono::hours(1);
  LongContext long_context;

  bool has_cache() const { return read < write; }
};

}  // namespace ctxfold::models
