#include "history/outlook.h"

#include <algorithm>

#include "history/tune.h"

namespace ctxfold::history {
namespace {

constexpr double kRetrievedTokens = 3000;
constexpr double kRetrievalCallTokens = 60;
// Hosts summarise a conversation that nears its limit, which costs a whole request and loses
// detail.
constexpr double kFillingShare = 0.7;
constexpr double kValueOfRoom = 3;

size_t last_step(const Transcript& transcript) {
  const auto& messages = transcript.messages();
  const auto step = std::ranges::find(messages.rbegin(), messages.rend(), Message::Role::kAssistant,
                                      &Message::role);
  return step == messages.rend() ? 0 : static_cast<size_t>(messages.rend() - step) - 1;
}

// The cache was last used when the last step's request was made.
bool has_gone_cold(const Transcript& transcript, const Prices& prices) {
  const int64_t last_request = transcript.messages()[last_step(transcript)].started_ms;
  const Message& newest = transcript.messages().back();
  return last_request > 0 && std::max(newest.started_ms, newest.ended_ms) - last_request >
                                 prices.cache_lifetime.count();
}

// How long conversations last is spread so widely that one which has run for long is not thereby
// near its end. One that has changed no file yet has most of its work ahead.
double expected_requests(const Transcript& transcript, const Liveness& liveness) {
  return TUNE(REM, 22) +
         TUNE(REMS, 0.15) * static_cast<double>(std::min<size_t>(transcript.steps(), 400)) +
         (liveness.edits() == 0 ? TUNE(REME, 10) : 0);
}

}  // namespace

Outlook::Outlook(const Transcript& transcript, const Liveness& liveness, const Moment& moment) {
  const Prices& prices = moment.prices;
  const size_t step = last_step(transcript);
  const Usage& usage = transcript.messages()[step].usage;
  const size_t reported = usage.input + usage.cache_read + usage.cache_write;
  context_tokens_ = reported > 0 ? reported + transcript.weight(step).tokens
                                 : kAssumedPrefixTokens + transcript.sent_tokens();
  const auto context = static_cast<double>(context_tokens_);
  window_is_filling_ = moment.context_limit > 0 &&
                       context >= kFillingShare * static_cast<double>(moment.context_limit);

  const double value = prices.read * expected_requests(transcript, liveness);
  token_value_ = value + (window_is_filling_ ? kValueOfRoom : 0);
  retrieval_cost_ = prices.read * context + prices.output * kRetrievalCallTokens +
                    kRetrievedTokens * (prices.write + value / 2);

  if (prices.lookback_blocks != SIZE_MAX) {
    first_in_lookback_ = transcript.messages().size();
    for (size_t blocks = 0; first_in_lookback_ > 0; --first_in_lookback_) {
      blocks += transcript.weight(first_in_lookback_ - 1).blocks;
      if (blocks > prices.lookback_blocks) break;
    }
    // A hit needs an earlier request to have ended there, and requests end before the agent's
    // steps.
    while (first_in_lookback_ < step &&
           transcript.messages()[first_in_lookback_].role != Message::Role::kAssistant)
      ++first_in_lookback_;
  }
  first_uncached_ =
      moment.changed_message ? std::min(step, rewrite_start(*moment.changed_message)) : step;
  if (!prices.has_cache() || has_gone_cold(transcript, prices)) first_uncached_ = 0;
}

}  // namespace ctxfold::history
