#include "history/batches/cache_watch.h"

#include <algorithm>

#include "models/meter.h"

namespace ctxfold::history {
namespace {

// A miss after a shorter pause has another cause, such as a new system prompt.
constexpr int64_t kShortestLifetimeMs = 60'000;
// Providers cache no request below a size of their own, and all of them cache this one.
constexpr size_t kSurelyCachedTokens = 5000;
constexpr size_t kRequestsThatShowNoCache = 5;

}  // namespace

void CacheWatch::observe(const Message& message) {
  if (message.role != Message::Role::kAssistant) return;
  if (message.model != model_) {
    *this = {};
    model_ = message.model;
  }
  const Usage& usage = message.usage;
  const size_t tokens = models::input_tokens(usage);
  if (tokens > 0 && last_request_tokens_ >= kSurelyCachedTokens) {
    uncached_requests_ = usage.input == tokens ? uncached_requests_ + 1 : 0;
    const int64_t pause = last_request_ms_ > 0 ? message.started_ms - last_request_ms_ : 0;
    // Anything in between may be a batch, or only the host's prefix that another session kept warm.
    if (usage.cache_read >= last_request_tokens_ - last_request_tokens_ / 10) {
      longest_warm_pause_ms_ = std::max(longest_warm_pause_ms_, pause);
      if (shortest_cold_pause_ms_ <= pause) shortest_cold_pause_ms_.reset();
    } else if (usage.cache_read == 0 && pause >= kShortestLifetimeMs) {
      shortest_cold_pause_ms_ = std::min(shortest_cold_pause_ms_.value_or(pause), pause);
    }
  }
  last_request_ms_ = message.started_ms;
  last_request_tokens_ = tokens;
}

bool CacheWatch::is_cold(const models::Prices& prices, int64_t last_request_ms,
                         int64_t now_ms) const {
  if (prices.has_cache() && last_request_ms > 0) {
    const int64_t pause = now_ms - last_request_ms;
    if (pause <= longest_warm_pause_ms_) return false;
    if (shortest_cold_pause_ms_ && pause >= *shortest_cold_pause_ms_) return true;
  }
  return models::is_cold(prices, last_request_ms, now_ms);
}

models::Prices CacheWatch::believed(models::Prices prices) const {
  if (uncached_requests_ >= kRequestsThatShowNoCache) prices.read = prices.write = 1;
  return prices;
}

}  // namespace ctxfold::history
