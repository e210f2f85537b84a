#include "models/meter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

namespace ctxfold::models {
namespace {

// A miss after a shorter pause has another cause, such as a new system prompt.
constexpr std::chrono::minutes kShortestLifetime{1};
// Providers cache no request below a size of their own, and all of them cache this one.
constexpr size_t kSurelyCachedTokens = 5000;
constexpr size_t kRequestsThatShowNoCache = 5;

}  // namespace

double request_cost(const Prices& prices, double tokens, double cached) {
  return prices.read * cached + prices.write * (tokens - cached);
}

double rewrite_cost(const Prices& prices, double tokens) {
  return (prices.write - prices.read) * tokens;
}

double own_call_cost(const Prices& prices) {
  constexpr double kCallTokens = 60;
  return prices.output * kCallTokens;
}

std::string dollars_text(int64_t cost) {
  const double dollars = std::abs(real(cost)) / 1e9;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%s$%.*f", cost < 0 ? "-" : "",
                cost != 0 && dollars < 0.1 ? 4 : 2, dollars);
  return text.data();
}

bool is_cold(const Prices& prices, int64_t last_request_ms, int64_t now_ms) {
  return !prices.has_cache() ||
         (last_request_ms > 0 && now_ms - last_request_ms > prices.cache_lifetime.count());
}

size_t renewals_that_pay(const Prices& prices, double tokens, bool is_working, bool compacts) {
  constexpr size_t kMostRenewals = 4;
  constexpr double kLargestCompacted = 80'000;
  // The chance that a pause which has lasted N lifetimes of the cache ends in the next is this,
  // divided by N + 1. A tool is sure to end, but a user may not come back.
  const double returning = is_working ? 1 : 0.4;
  const double miss =
      rewrite_cost(prices, is_working || !compacts ? tokens : std::min(tokens, kLargestCompacted));
  size_t times = 0;
  while (times < kMostRenewals && miss * returning / real(times + 2) > prices.read * tokens)
    ++times;
  return times;
}

int64_t renewal_interval_ms(const Prices& prices) {
  const int64_t lifetime = prices.cache_lifetime.count();
  return lifetime - std::min<int64_t>(lifetime / 4, 30'000);
}

void SeenCache::observe(const std::string& model, const Usage& usage, int64_t at_ms) {
  if (model != model_) {
    *this = {};
    model_ = model;
  }
  const size_t tokens = input_tokens(usage);
  has_reads_ = has_reads_ || usage.cache_read > 0;
  has_cacheable_request_ = has_cacheable_request_ || has_reads_ || tokens >= kSurelyCachedTokens;
  if (usage.cache_write > 0) {
    long_share_ =
        real(std::min(usage.cache_write_long, usage.cache_write)) / real(usage.cache_write);
  }
  if (tokens > 0 && last_request_tokens_ >= kSurelyCachedTokens) {
    uncached_requests_ = usage.input == tokens ? uncached_requests_ + 1 : 0;
    const Pause pause(last_request_ms_ > 0 ? at_ms - last_request_ms_ : 0);
    // Anything in between may be a batch, or only the host's prefix that another session kept warm.
    if (usage.cache_read >= last_request_tokens_ - last_request_tokens_ / 10) {
      longest_warm_pause_ = std::max(longest_warm_pause_, pause);
      if (shortest_cold_pause_ <= pause) shortest_cold_pause_ = Pause::max();
    } else if (usage.cache_read == 0 && pause >= kShortestLifetime) {
      shortest_cold_pause_ = std::min(shortest_cold_pause_, pause);
    }
  }
  last_request_ms_ = at_ms;
  last_request_tokens_ = tokens;
}

Prices SeenCache::applied_to(Prices listed) const {
  if (is_automatic()) listed.write = 1;
  if (uncached_requests_ >= kRequestsThatShowNoCache) listed.read = listed.write = 1;
  if (long_share_ > 0) {
    if (listed.write > 1) listed.write += *long_share_ * (listed.write_long - listed.write);
    listed.cache_lifetime = std::max(listed.cache_lifetime, listed.long_lifetime);
  }
  listed.cache_lifetime = std::max(
      longest_warm_pause_, std::min(listed.cache_lifetime, shortest_cold_pause_ - Pause(1)));
  return listed;
}

CacheEntries::CacheEntries(const Prices& prices, std::span<const size_t> request_ends, size_t items,
                           const std::function<size_t(size_t item)>& blocks_in) {
  if (prices.lookback_blocks == SIZE_MAX) return;
  size_t first = items;
  for (size_t blocks = 0; first > 0; --first) {
    blocks += blocks_in(first - 1);
    if (blocks > prices.lookback_blocks) break;
  }
  within_reach_.emplace(std::ranges::lower_bound(request_ends, first), request_ends.end());
}

size_t CacheEntries::first_miss(size_t changed) const {
  if (!within_reach_) return changed;
  const auto after = std::ranges::upper_bound(*within_reach_, changed);
  return after == within_reach_->begin() ? 0 : after[-1];
}

}  // namespace ctxfold::models
