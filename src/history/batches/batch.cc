#include "history/batches/batch.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "history/tuning.h"

namespace ctxfold::history {
namespace {

// Weighing takes time in proportion to the open results, so it comes once in this many steps each.
constexpr size_t kOpenResultsPerStep = 48;

}  // namespace

// The tokens that a batch may take from this many steps on.
double Batcher::leaving_working_set(size_t steps) const {
  double tokens = 0;
  for (const Result& result : transcript_.results() | std::views::reverse) {
    if (transcript_.age(result) >= kTuning.working_steps) break;
    if (transcript_.age(result) + steps == kTuning.working_steps &&
        result.sent_tokens >= kTuning.smallest_fold)
      tokens += real(result.sent_tokens);
  }
  return tokens;
}

bool Batcher::is_batch_near() const {
  return has_found_ || (transcript_.steps() + 1 >= next_look_ &&
                        unfolded_tokens() >= kTuning.short_conversation &&
                        leaving_working_set(1) >= kTuning.smallest_batch);
}

// Results that are still in the working set would be written again whole, and then be left for the
// next batch. This is what it gains to wait for them, at best, over folding `saved` tokens now.
double Batcher::gain_of_waiting(double saved, const Costs& costs, size_t start) const {
  const models::Prices& prices = costs.prices;
  const bool any_prefix_hits = prices.lookback_blocks == SIZE_MAX;
  if (!any_prefix_hits && start > 0) return 0;  // the cache's entry would drop out of reach
  const double requests = std::min(costs.requests_to_come, kTuning.requests_between_batches);
  double best = 0;
  double coming = 0;
  for (size_t steps = 1; steps <= kTuning.working_steps; ++steps) {
    coming += kTuning.usual_share * leaving_working_set(steps);
    best = std::max(best, models::rewrite_cost(prices, coming) +
                              prices.read * (requests * coming - real(steps) * saved));
  }
  return best;
}

// A batch reaches back only as far as pays. Returns how many of the folds, newest first, it takes.
size_t Batcher::best_prefix(const std::vector<Fold>& folds, const Costs& costs) const {
  const models::Prices& prices = costs.prices;
  // A batch costs its rewrite at once, and pays back only if the conversation goes on.
  const double may_lose = std::max(0.0, kTuning.share_at_stake * bill_ + balance_);
  size_t best = 0;
  double best_surplus = 0;
  double saved = 0;
  double risk = 0;
  double cached = 0;  // tokens between the start of the rewrite and the uncached end
  // A rewrite takes along what stands between the messages.
  const double with_unseen =
      1 + real(transcript_.unseen_tokens()) / real(transcript_.sent_tokens() + 1);
  size_t start = costs.first_uncached;
  for (size_t count = 1; count <= folds.size(); ++count) {
    saved += folds[count - 1].saved_tokens;
    risk += folds[count - 1].risk;
    for (const size_t to = costs.cache.first_miss(folds[count - 1].result->message); start > to;
         --start)
      cached += with_unseen * real(transcript_.weight(start - 1).tokens);
    const double outlay = outlay_of_cut(prices, cached, saved);
    const double gain = saved * costs.token_value - kTuning.caution_of_batch * risk - outlay;
    const bool urgent = costs.window_is_filling;
    const double rewrite = models::rewrite_cost(prices, std::max(0.0, cached - saved));
    const double bar =
        urgent || cached == 0 ? 0 : kTuning.margin_of_rewrite * rewrite + kTuning.margin;
    // The saving pays for retrievals as they come, unless one comes early. On top of a rewrite,
    // that is a large loss to a short conversation.
    const double early_retrievals =
        cached == 0 || saved <= 0 ? 0 : std::sqrt(risk / (saved * costs.token_value));
    const double stake =
        outlay + kTuning.retrievals_at_stake * early_retrievals * costs.retrieval_cost(SIZE_MAX);
    const bool affordable = urgent || stake <= may_lose;
    if (affordable && saved >= kTuning.smallest_batch && gain - bar > best_surplus) {
      best = count;
      best_surplus = gain - bar;
    }
  }
  return best;
}

std::vector<Change> Batcher::find_batch(const NextRequest& request, const Costs& costs) {
  const bool rare_moment = costs.prices.has_cache() && costs.first_uncached == 0;
  if (!std::exchange(has_found_, false) && transcript_.steps() < next_look_ && !rare_moment &&
      !overflows(transcript_, request))
    return {};
  if (unfolded_tokens() < kTuning.short_conversation && costs.first_uncached > 0 &&
      !costs.window_is_filling)
    return {};
  std::vector<const Result*> candidates = weigher_.open_results();
  next_look_ = transcript_.steps() + candidates.size() / kOpenResultsPerStep;
  std::erase_if(candidates,
                [&](const Result* result) { return !weigher_.may_fold(*result, request); });
  // Weighing reads the text, so first see how far a batch could pay at best.
  std::vector<Fold> at_best;
  at_best.reserve(candidates.size());
  for (const Result* result : candidates) {
    const double share = result->view.kind == View::Kind::kFolded ? kTuning.best_share_of_refold
                                                                  : kTuning.best_share;
    at_best.push_back({result, {}, share * real(result->sent_tokens)});
  }
  candidates.resize(best_prefix(at_best, costs));
  if (candidates.empty()) return {};

  std::vector<Fold> folds = weigher_.weigh_all(candidates, request, costs);
  folds.resize(best_prefix(folds, costs));
  has_found_ = !folds.empty();
  if (!has_found_) return {};
  double saved = 0;
  for (const Fold& fold : folds) saved += fold.saved_tokens;
  if (!costs.window_is_filling && costs.first_uncached > 0 &&
      gain_of_waiting(saved, costs, costs.cache.first_miss(folds.back().result->message)) > 0)
    return {};
  std::vector<Change> changes;
  changes.reserve(folds.size());
  for (const Fold& fold : folds) {
    changes.push_back({fold.result->index, weigher_.view_of(fold),
                       costs.window_is_filling ? "folded because the context window was filling"
                       : costs.first_uncached == 0
                           ? "folded while nothing was cached"
                           : "folded in a batch that paid for its rewrite"});
  }
  return changes;
}

void Batcher::charge_request(const Costs& costs, size_t batch_tokens, size_t rewritten_tokens) {
  const models::Prices& prices = costs.prices;
  const size_t saved = transcript_.saved_tokens();
  const size_t tokens = models::kAssumedPrefixTokens + transcript_.sent_tokens() + saved;
  // After a restart, all the requests so far are charged at once.
  const size_t requests = std::max<size_t>(transcript_.steps() - steps_, 1);
  bill_ += real(requests) * prices.read * real(tokens + tokens_) / 2 +
           models::rewrite_cost(prices, real(tokens - tokens_));
  const double never_written = costs.first_uncached == 0 ? real(saved)
                               : requests == 1 ? real(saved) - real(saved_) - real(batch_tokens)
                                               : 0;
  balance_ += prices.read * real(saved) +
              models::rewrite_cost(prices, never_written - real(rewritten_tokens));
  for (size_t i = transcript_.first_new_result(); i < transcript_.results().size(); ++i) {
    const Result& result = transcript_.results()[i];
    if (result.call.action == calls::Action::kRetrieval)
      balance_ -= costs.retrieval_cost(result.tokens);
  }
  tokens_ = tokens;
  saved_ = saved;
  steps_ = transcript_.steps();
}

}  // namespace ctxfold::history
