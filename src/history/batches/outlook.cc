#include "history/batches/outlook.h"

#include <algorithm>
#include <bitset>
#include <ranges>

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
bool has_gone_cold(const Transcript& transcript, const models::Prices& prices) {
  const int64_t last_request = transcript.messages()[last_step(transcript)].started_ms;
  const Message& newest = transcript.messages().back();
  return last_request > 0 && std::max(newest.started_ms, newest.ended_ms) - last_request >
                                 prices.cache_lifetime.count();
}

std::vector<size_t> ends_within(const Transcript& transcript, size_t lookback_blocks) {
  size_t first = transcript.messages().size();
  for (size_t blocks = 0; first > 0; --first) {
    blocks += transcript.weight(first - 1).blocks;
    if (blocks > lookback_blocks) break;
  }
  return {std::ranges::lower_bound(transcript.request_ends(), first),
          transcript.request_ends().end()};
}

// An agent that is reading and editing has far to go. One that only runs checks, turns to git or
// has its to-do list nearly done is about to finish.
double expected_requests(const Transcript& transcript, const Liveness& liveness) {
  constexpr size_t kStepsJudged = 5;
  constexpr double kRequestsAtLeast = 12;
  constexpr double kRequestsPerBusyStep = 5;
  constexpr double kBeforeFirstEdit = 1.3;
  constexpr size_t kLongConversation = 400;
  std::bitset<kStepsJudged> busy;
  bool turned_to_git = false;
  for (const Result& result : transcript.results() | std::views::reverse) {
    const size_t age = transcript.age(result);
    if (age >= kStepsJudged) break;
    const calls::Call& call = result.call;
    busy[age] = busy[age] || !call.reads.empty() || !call.changes.empty() || call.searches;
    turned_to_git = turned_to_git || (age == 0 && call.runs_git);
  }
  const bool has_new_request = transcript.messages().back().role == Message::Role::kUser;
  const bool finishing = (turned_to_git && !busy[0]) || liveness.open_items().value_or(2) < 2;
  const double requests = kRequestsAtLeast + kRequestsPerBusyStep * real(busy.count()) +
                          real(std::min(transcript.steps(), kLongConversation)) / 10;
  if (liveness.edits() == 0) return requests * kBeforeFirstEdit;
  return finishing && !has_new_request ? requests / 2 : requests;
}

}  // namespace

Outlook::Outlook(const Transcript& transcript, const Liveness& liveness, const Moment& moment) {
  const models::Prices& prices = moment.prices;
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

  if (prices.lookback_blocks != SIZE_MAX)
    cached_ends_ = ends_within(transcript, prices.lookback_blocks);
  first_uncached_ =
      moment.changed_message ? std::min(step, rewrite_start(*moment.changed_message)) : step;
  if (!prices.has_cache() || has_gone_cold(transcript, prices)) first_uncached_ = 0;
}

size_t Outlook::rewrite_start(size_t message) const {
  if (!cached_ends_) return message;
  const auto after = std::ranges::upper_bound(*cached_ends_, message);
  return after == cached_ends_->begin() ? 0 : after[-1];
}

}  // namespace ctxfold::history
