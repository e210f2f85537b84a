#include "history/batches/costs.h"

#include <algorithm>
#include <bitset>
#include <ranges>

#include "history/tuning.h"

namespace ctxfold::history {
namespace {

size_t last_step(const Transcript& transcript) {
  const auto& messages = transcript.messages();
  const auto step = std::ranges::find(messages.rbegin(), messages.rend(), Message::Role::kAssistant,
                                      &Message::role);
  return step == messages.rend() ? 0 : static_cast<size_t>(messages.rend() - step) - 1;
}

// An agent that is reading and editing has far to go. One that only runs checks, turns to git or
// has its to-do list nearly done is about to finish.
double expected_requests(const Transcript& transcript, const Liveness& liveness) {
  constexpr size_t kStepsJudged = 5;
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
  const double requests = kTuning.requests_at_least +
                          kTuning.requests_per_busy_step * real(busy.count()) +
                          kTuning.requests_per_step_so_far *
                              std::min(real(transcript.steps()), kTuning.most_steps_counted);
  if (liveness.edits() == 0) return requests * kTuning.requests_before_first_edit;
  return finishing && !has_new_request ? requests / 2 : requests;
}

// Where the provider counts much that the messages do not show, each may bring a block of that,
// such as a reminder. A block too few would turn a small rewrite into a whole one.
size_t blocks_in(const Transcript& transcript, size_t message) {
  const bool hides_blocks = transcript.unseen_tokens() > transcript.sent_tokens() / 20;
  return transcript.weight(message).blocks + (hides_blocks ? 1 : 0);
}

}  // namespace

// Where a long request costs more for each token, the cheap range is worth as much as a window. Far
// beyond it, no batch would bring the request back.
bool window_is_filling(const models::Prices& prices, size_t window, double tokens) {
  const double cheap_tokens = real(prices.long_context.from_tokens);
  return (window > 0 && tokens >= kTuning.filling_share * real(window)) ||
         (tokens >= kTuning.overflowing_share * cheap_tokens && tokens < 2 * cheap_tokens);
}

double outlay_of_cut(const models::Prices& prices, double cached, double removed) {
  return models::rewrite_cost(prices, cached) - prices.write * removed;
}

bool overflows(const Transcript& transcript, const NextRequest& request) {
  return request.context_limit > 0 && real(transcript.request_tokens()) >
                                          kTuning.overflowing_share * real(request.context_limit);
}

bool has_lost_views(const Transcript& transcript, const NextRequest& request) {
  if (request.recorded_messages <= last_step(transcript)) return false;  // it has been answered
  size_t unsent = 0;
  for (size_t message = last_step(transcript); message < transcript.messages().size(); ++message)
    unsent += transcript.weight(message).tokens;
  if (request.context_limit == 0 || transcript.request_tokens() <= request.context_limit + unsent)
    return false;
  // The named window may be too small and the estimate too high, so the provider's count decides.
  const size_t reported = models::input_tokens(transcript.messages()[last_step(transcript)].usage);
  return transcript.request_tokens() > reported + reported / 2 + unsent;
}

double Costs::retrieval_cost(size_t tokens) const {
  return turn_cost + retrieved_token_cost * std::min(real(tokens), kTuning.retrieved_tokens);
}

Costs::Costs(const Transcript& transcript, const Liveness& liveness, const NextRequest& request)
    : prices(request.prices),
      cache(prices, transcript.request_ends(), transcript.messages().size(),
            [&](size_t message) { return blocks_in(transcript, message); }) {
  const size_t step = last_step(transcript);
  const double context = real(transcript.request_tokens());
  window_is_filling = history::window_is_filling(prices, request.context_limit, context);

  requests_to_come = expected_requests(transcript, liveness);
  const double value = prices.read * requests_to_come;
  token_value = value + (window_is_filling ? kTuning.value_of_room : 0);
  turn_cost = prices.read * context + models::own_call_cost(prices);
  retrieved_token_cost = prices.write + value / 2;

  first_uncached =
      request.changed_message ? std::min(step, cache.first_miss(*request.changed_message)) : step;
  // The cache was last used when the last step's request was made.
  const Message& newest = transcript.messages().back();
  if (models::is_cold(prices, transcript.messages()[step].started_ms,
                      std::max(newest.started_ms, newest.ended_ms)))
    first_uncached = 0;
}

}  // namespace ctxfold::history
