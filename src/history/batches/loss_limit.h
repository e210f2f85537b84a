#pragma once

#include "history/batches/costs.h"
#include "history/transcript.h"
#include "models/prices.h"

namespace ctxfold::history {

// A batch costs its rewrite at once and pays back only if the conversation goes on. This bounds
// the stake, from a running estimate of the bill and of what the planner has saved of it.
class LossLimit {
 public:
  // How far the next request's price may rise, in uncached input tokens.
  double may_lose() const;

  // `batch_tokens` were taken out of results already sent, at the price of `rewritten_tokens`.
  void charge_request(const Transcript& transcript, const models::Prices& prices,
                      const Costs& costs, size_t batch_tokens, size_t rewritten_tokens);

 private:
  double bill_ = 0;     // had nothing been folded
  double balance_ = 0;  // saved, less rewrites and retrievals
  size_t tokens_ = 0;   // at the last request: its size had nothing been folded,
  size_t saved_ = 0;    // what was folded of that,
  size_t steps_ = 0;    // and its step
};

}  // namespace ctxfold::history
