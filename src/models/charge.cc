#include "models/charge.h"

#include <algorithm>
#include <utility>

namespace ctxfold::models {

double output_bill(const Prices& prices, int64_t tokens, double reply_tokens) {
  const LongContext& tier = prices.long_context;
  return prices.output * reply_tokens *
         (std::cmp_greater(tokens, tier.from_tokens) ? tier.output_factor : 1);
}

void CacheHabits::note(const Usage& usage) {
  ++requests_;
  reads_ = reads_ || usage.cache_read > 0;
  if (usage.cache_write == 0) return;
  long_share_ = static_cast<double>(std::min(usage.cache_write_long, usage.cache_write)) /
                static_cast<double>(usage.cache_write);
}

Prices CacheHabits::applied_to(Prices prices) const {
  // The first request of a conversation has nothing to read.
  constexpr size_t kRequestsThatShowACache = 3;
  if (long_share_) {
    prices.write += *long_share_ * (prices.write_long - prices.write);
    if (*long_share_ > 0)
      prices.cache_lifetime = std::max(prices.cache_lifetime, prices.long_lifetime);
  } else if (requests_ > 0) {
    prices.write = 1;
    if (!reads_ && requests_ >= kRequestsThatShowACache) prices.read = 1;
  }
  return prices;
}

void CacheHabits::bill(Charge& charge, const Prices& prices, int64_t uncached_tokens) const {
  const int64_t uncached = std::min(uncached_tokens, charge.tokens - charge.cached_tokens);
  const Prices seen = applied_to(prices);
  const LongContext& tier = prices.long_context;
  const double factor = std::cmp_greater(charge.tokens, tier.from_tokens) ? tier.input_factor : 1;
  charge.bill = factor * (static_cast<double>(uncached) +
                          request_cost(seen, static_cast<double>(charge.tokens - uncached),
                                       static_cast<double>(charge.cached_tokens)));
  charge.read_bill = factor * seen.read * static_cast<double>(charge.tokens);
}

}  // namespace ctxfold::models
