// What a request costs and where a provider's cache hits. The planner, `stats` and `replay` all
// take these rules from here. Costs are in uncached input tokens.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ctxfold/conversation.h"

namespace ctxfold {

constexpr double real(std::integral auto count) { return static_cast<double>(count); }

}  // namespace ctxfold

namespace ctxfold::models {

// Every token of a request that is longer than `from_tokens` costs this many times as much.
struct LongContext {
  size_t from_tokens = SIZE_MAX;
  double input_factor = 1;  // cached or not
  double output_factor = 1;
};

// What a provider charges for a token, in uncached input tokens. The defaults are Anthropic's.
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

// OpenCode's system prompt and tool definitions, for any host whose usage does not show its own.
inline constexpr size_t kAssumedPrefixTokens = 6700;

// After a compaction, agents read about this much again, in so many more steps.
inline constexpr double kReadAgainTokens = 12'000;
inline constexpr int kReadAgainSteps = 2;

// The size of a request as the provider counted it, cached or not. 0 if it reported nothing.
constexpr size_t input_tokens(const Usage& usage) {
  return usage.input + usage.cache_read + usage.cache_write;
}

// Of a request that reads `cached` of its `tokens` from the cache and writes the others to it.
double request_cost(const Prices& prices, double tokens, double cached);
// What it adds to a request when `tokens` are written although they could have been read.
double rewrite_cost(const Prices& prices, double tokens);
// Of the output with which the model calls one of ctxfold's tools.
double own_call_cost(const Prices& prices);

// "$12.34" or "-$0.0042", for billionths of a dollar. Small amounts get four decimals.
std::string dollars_text(int64_t cost);

// Whether a request finds nothing cached. A time of 0 is unknown, and keeps the cache warm.
bool is_cold(const Prices& prices, int64_t last_request_ms, int64_t now_ms);

// How often it pays to renew a cache of `tokens` in one pause. `is_working`: the pause is for a
// tool, not the user. `compacts`: a user who returns to a cold cache gets a compaction.
size_t renewals_that_pay(const Prices& prices, double tokens, bool is_working, bool compacts);
int64_t renewal_interval_ms(const Prices& prices);

// How a provider's cache behaves by the usage that it reports, which outranks any price list.
class SeenCache {
 public:
  // Takes in each request, in order. Another model starts afresh, and a time of 0 is unknown.
  void observe(const std::string& model, const Usage& usage, int64_t at_ms);

  bool has_reads() const { return has_reads_; }
  // Whether it caches with no surcharge.
  bool is_automatic() const { return has_cacheable_request_ && !long_share_; }
  // The rules that the next request will meet.
  Prices applied_to(Prices listed) const;

 private:
  using Pause = std::chrono::milliseconds;

  std::string model_;
  int64_t last_request_ms_ = 0;
  size_t last_request_tokens_ = 0;
  bool has_reads_ = false;
  bool has_cacheable_request_ = false;
  std::optional<double> long_share_;  // of the last write, that went to the longer-lived cache
  size_t uncached_requests_ = 0;      // in a row
  Pause longest_warm_pause_{0};
  Pause shortest_cold_pause_ = Pause::max();
};

// The places from which a request can go on with what the cache holds. A place is an index into
// the request's items, which may be messages or blocks.
class CacheEntries {
 public:
  // The request has `items`, and earlier ones ended at `request_ends`, in rising order.
  CacheEntries(const Prices& prices, std::span<const size_t> request_ends, size_t items,
               const std::function<size_t(size_t item)>& blocks_in);

  // The first item that is written again if this one has changed.
  size_t first_miss(size_t changed) const;

 private:
  std::optional<std::vector<size_t>> within_reach_;  // unset if any common prefix hits
};

}  // namespace ctxfold::models
