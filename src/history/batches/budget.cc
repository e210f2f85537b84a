#include "history/batches/budget.h"

#include <algorithm>

namespace ctxfold::history {
namespace {

// Of the bill so far. Few conversations end with the request that spent it.
constexpr double kShareAtStake = 0.1;

}  // namespace

double Budget::may_lose() const { return std::max(0.0, kShareAtStake * bill_ + balance_); }

void Budget::charge_request(const Transcript& transcript, const models::Prices& prices,
                            const Outlook& outlook, size_t batch_tokens, size_t rewritten_tokens) {
  const double surcharge = prices.write - prices.read;
  const size_t saved = transcript.saved_tokens();
  const size_t tokens = kAssumedPrefixTokens + transcript.sent_tokens() + saved;
  // After a restart, all the requests so far are charged at once.
  const size_t requests = std::max<size_t>(transcript.steps() - steps_, 1);
  bill_ += real(requests) * prices.read * real(tokens + tokens_) / 2 +
           surcharge * real(tokens - tokens_);
  const double never_written = outlook.first_uncached() == 0 ? real(saved)
                               : requests == 1 ? real(saved) - real(saved_) - real(batch_tokens)
                                               : 0;
  balance_ += prices.read * real(saved) + surcharge * (never_written - real(rewritten_tokens));
  for (size_t i = transcript.first_new_result(); i < transcript.results().size(); ++i) {
    if (transcript.results()[i].call.action == calls::Action::kRetrieval)
      balance_ -= outlook.retrieval_cost();
  }
  tokens_ = tokens;
  saved_ = saved;
  steps_ = transcript.steps();
}

}  // namespace ctxfold::history
