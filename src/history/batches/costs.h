// The planner's view of the bill: what a token, a rewrite and a retrieval cost from here on.
#pragma once

#include "history/settings.h"
#include "history/staleness/liveness.h"
#include "history/transcript.h"
#include "models/meter.h"

namespace ctxfold::history {

constexpr double real(size_t count) { return static_cast<double>(count); }

// All costs are in uncached input tokens.
class Costs {
 public:
  Costs(const Transcript& transcript, const Liveness& liveness, const Moment& moment);

  // What is saved by not sending a token again.
  double token_value() const { return token_value_; }
  // One more turn, and the text that it brings back.
  double retrieval_cost() const { return retrieval_cost_; }
  bool window_is_filling() const { return window_is_filling_; }
  size_t context_tokens() const { return context_tokens_; }

  // The first message that has to be written to the cache in any case.
  size_t first_uncached() const { return first_uncached_; }
  // The first message that is written again if `message` changes.
  size_t rewrite_start(size_t message) const { return cache_.first_miss(message); }

 private:
  models::CacheEntries cache_;
  double token_value_;
  double retrieval_cost_;
  bool window_is_filling_;
  size_t context_tokens_;
  size_t first_uncached_;
};

}  // namespace ctxfold::history
