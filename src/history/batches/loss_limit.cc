#include "history/batches/loss_limit.h"

#include <algorithm>

#include "history/tuning.h"

namespace ctxfold::history {

double LossLimit::may_lose() const {
  return std::max(0.0, kTuning.share_at_stake * bill_ + balance_);
}

void LossLimit::charge_request(const Transcript& transcript, const models::Prices& prices,
                               const Costs& costs, size_t batch_tokens, size_t rewritten_tokens) {
  const size_t saved = transcript.saved_tokens();
  const size_t tokens = models::kAssumedPrefixTokens + transcript.sent_tokens() + saved;
  // After a restart, all the requests so far are charged at once.
  const size_t requests = std::max<size_t>(transcript.steps() - steps_, 1);
  bill_ += real(requests) * prices.read * real(tokens + tokens_) / 2 +
           models::rewrite_cost(prices, real(tokens - tokens_));
  const double never_written = costs.first_uncached() == 0 ? real(saved)
                               : requests == 1 ? real(saved) - real(saved_) - real(batch_tokens)
                                               : 0;
  balance_ += prices.read * real(saved) +
              models::rewrite_cost(prices, never_written - real(rewritten_tokens));
  for (size_t i = transcript.first_new_result(); i < transcript.results().size(); ++i) {
    const Result& result = transcript.results()[i];
    if (result.call.action == calls::Action::kRetrieval)
      balance_ -= costs.retrieval_cost(result.tokens);
  }
  tokens_ = tokens;
  saved_ = saved;
  steps_ = transcript.steps();
}

}  // namespace ctxfold::history
