#include "history/batches/batch.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "history/tuning.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

// Weighing takes time in proportion to the open results, so it comes once in this many steps each.
constexpr size_t kOpenResultsPerStep = 48;

double caution(const models::Prices& prices) {
  return !prices.has_cache()                  ? kTuning.caution_without_cache
         : prices.lookback_blocks == SIZE_MAX ? kTuning.caution_with_prefix_cache
                                              : kTuning.caution;
}

}  // namespace

void Batcher::view_changed(const Result& result) {
  name_counts_.view_changed(result);
  if (result.view.kind == View::Kind::kFolded && result.sent_tokens < kTuning.smallest_refold)
    open_.erase(result.index);
}

FoldableResult* Batcher::foldable_of(const Result& result, const Moment& moment) {
  auto& [foldable, weighed] = open_[result.index];
  if (!foldable) {
    std::optional<std::string> original;
    if (!result.arrival_hash.empty() && moment.original_of)
      original = moment.original_of(result.arrival_hash);
    if (result.arrived_folded() && !original) {
      open_.erase(result.index);
      return nullptr;
    }
    foldable.emplace(result, std::move(original), name_counts_.names());
  }
  // Only now, so that no decision depends on whether there was time to read ahead.
  if (!std::exchange(weighed, true)) foldable->declare(name_counts_.names());
  return &*foldable;
}

void Batcher::open_new_results() {
  for (; results_seen_ < transcript_.results().size(); ++results_seen_) {
    const Result& result = transcript_.results()[results_seen_];
    const bool folded = result.view.kind == View::Kind::kFolded;
    if (folded ? result.sent_tokens >= kTuning.smallest_refold
               : result.tokens >= kTuning.smallest_fold)
      open_.try_emplace(result.index);
  }
}

bool Batcher::read_ahead() {
  name_counts_.catch_up();
  const auto next = open_.lower_bound(results_read_);
  if (next == open_.end()) return false;
  results_read_ = next->first + 1;
  const Result& result = transcript_.results()[next->first];
  if (std::optional<FoldableResult>& foldable = next->second.foldable;
      !foldable && !result.arrived_folded())
    foldable.emplace(result, std::nullopt, name_counts_.names());
  return true;
}

std::vector<const Result*> Batcher::find_candidates(const Permits& permits) {
  std::vector<const Result*> candidates;
  for (const size_t index : open_ | std::views::keys | std::views::reverse) {
    if (permits.may_fold(transcript_.results()[index]))
      candidates.push_back(&transcript_.results()[index]);
  }
  return candidates;
}

// The surroundings of the file's latest edit, while that is recent.
std::optional<text::LineRange> Batcher::lines_being_edited(const Result& result) const {
  constexpr size_t kShortestAnchor = 12;
  const Liveness::Activity activity = liveness_.activity_of(result);
  if (result.fate != Fate::kStale || result.arrived_folded() ||
      result.view.kind == View::Kind::kFolded ||
      transcript_.steps() - activity.last_edit > kTuning.recent_edit_steps) {
    return std::nullopt;
  }
  const calls::Call& edit = transcript_.results()[activity.last_editor].call;
  const std::string_view quoted =
      text::is_blank(edit.replaced) && !edit.written.empty() ? edit.written[0] : edit.replaced;
  const std::string_view anchor =
      text::trim(text::trim_left(quoted).substr(0, text::trim_left(quoted).find('\n')));
  const text::Lines& lines = result.listing.document().lines();
  const size_t at =
      anchor.size() < kShortestAnchor ? std::string_view::npos : lines.text().find(anchor);
  if (at == std::string_view::npos) return std::nullopt;
  const size_t line = lines.line_at(at);
  return text::LineRange{line - std::min(line, kTuning.lines_around_edit),
                         std::min(lines.size(), line + 2 * kTuning.lines_around_edit)};
}

Batcher::Dependents Batcher::dependents_of(const Result& result, const std::set<size_t>& folded,
                                           const Permits& permits) const {
  Dependents dependents;
  if (const auto lines = lines_being_edited(result)) dependents.pinned.push_back(*lines);
  for (const size_t index : result.pointed_from) {
    if (folded.contains(index)) continue;
    const Result& dependent = transcript_.results()[index];
    for (const Pointer& pointer : dependent.view.pointers) {
      if (pointer.target != result.index || pointer.to_input) continue;
      if (permits.may_repair(dependent)) {
        dependents.repairable.push_back(&pointer);
      } else {
        dependents.pinned.push_back(
            {pointer.target_begin, pointer.target_begin + pointer.lines.size()});
      }
    }
  }
  return dependents;
}

// Leaves the counts of names as it would be after the fold, if there is one.
std::optional<Batcher::Fold> Batcher::weigh(const Result& result, const Dependents& dependents,
                                            const Moment& moment, const Costs& costs) {
  const FoldableResult* foldable = foldable_of(result, moment);
  if (foldable == nullptr || (!dependents.pinned.empty() && !foldable->is_exact()))
    return std::nullopt;
  name_counts_.count_copies(result.index, -1);
  const double cost_of_need = caution(moment.prices) * costs.retrieval_cost();
  Fold fold{&result, foldable->choose(name_counts_.names(),
                                      Chances(transcript_, liveness_, name_counts_.names(), result),
                                      cost_of_need / costs.token_value(), dependents.pinned)};
  fold.saved_tokens = real(result.sent_tokens) - real(fold.choice.tokens);

  for (const Pointer* pointer : dependents.repairable) {
    const text::LineRange lines{pointer->target_begin,
                                pointer->target_begin + pointer->lines.size()};
    bool stays = foldable->is_exact();
    for (size_t line = lines.begin; stays && line < lines.end; ++line)
      stays = fold.choice.kept[line];
    if (!stays)
      fold.saved_tokens -=
          real(text::estimate_tokens(result.listing.document().lines().slice(lines)));
  }
  fold.risk = fold.choice.expected_needs * costs.retrieval_cost();
  // A result that is mostly pointers goes with its targets, or it would keep them all.
  const double frees =
      result.view.kind == View::Kind::kPointers ? real(result.tokens - result.sent_tokens) / 2 : 0;
  const double worth = fold.saved_tokens + frees - kTuning.least_saving_of_fold;
  if (worth * costs.token_value() <= kTuning.caution_of_batch * fold.risk ||
      fold.choice.tokens >= result.tokens) {
    name_counts_.count_copies(result.index, 1);
    return std::nullopt;
  }
  name_counts_.count_copies(fold.choice.kept_names, 1);
  return fold;
}

// Goes from the newest to the oldest, so that each result knows which of its pointers remain.
std::vector<Batcher::Fold> Batcher::weigh_all(const std::vector<const Result*>& candidates,
                                              const Moment& moment, const Costs& costs,
                                              const Permits& permits) {
  name_counts_.catch_up();
  std::vector<Fold> folds;
  std::set<size_t> folded;
  for (const Result* result : candidates) {
    std::optional<Fold> fold =
        weigh(*result, dependents_of(*result, folded, permits), moment, costs);
    if (!fold) continue;
    folded.insert(result->index);
    folds.push_back(std::move(*fold));
  }
  for (const Fold& fold : folds) {
    name_counts_.count_copies(fold.choice.kept_names, -1);
    name_counts_.count_copies(fold.result->index, 1);
  }
  return folds;
}

// A batch reaches back only as far as pays. Returns how many of the folds, newest first, it takes.
size_t Batcher::best_prefix(const std::vector<Fold>& folds, const Moment& moment,
                            const Costs& costs, double may_lose) const {
  const models::Prices& prices = moment.prices;
  size_t best = 0;
  double best_surplus = 0;
  double saved = 0;
  double risk = 0;
  double cached = 0;  // tokens between the start of the rewrite and the uncached end
  size_t start = costs.first_uncached();
  for (size_t count = 1; count <= folds.size(); ++count) {
    saved += folds[count - 1].saved_tokens;
    risk += folds[count - 1].risk;
    for (const size_t to = costs.rewrite_start(folds[count - 1].result->message); start > to;
         --start)
      cached += real(transcript_.weight(start - 1).tokens);
    const double outlay = models::rewrite_cost(prices, cached) - prices.write * saved;
    const double gain = saved * costs.token_value() - kTuning.caution_of_batch * risk - outlay;
    const bool urgent = costs.window_is_filling();
    const double rewrite = models::rewrite_cost(prices, std::max(0.0, cached - saved));
    const double bar =
        urgent || cached == 0 ? 0 : kTuning.margin_of_rewrite * rewrite + kTuning.margin;
    const bool affordable = urgent || outlay + kTuning.risk_at_stake * risk <= may_lose;
    if (affordable && saved >= kTuning.smallest_batch && gain - bar > best_surplus) {
      best = count;
      best_surplus = gain - bar;
    }
  }
  return best;
}

std::vector<Change> Batcher::find_batch(const Moment& moment, const Costs& costs,
                                        const Permits& permits, double may_lose) {
  open_new_results();
  const bool rare_moment = moment.prices.has_cache() && costs.first_uncached() == 0;
  if (transcript_.steps() < next_look_ && !rare_moment) return {};
  const bool is_short =
      transcript_.sent_tokens() + transcript_.saved_tokens() < kTuning.short_conversation;
  if (is_short && costs.first_uncached() > 0 && !costs.window_is_filling()) return {};
  std::vector<const Result*> candidates = find_candidates(permits);
  next_look_ = transcript_.steps() + open_.size() / kOpenResultsPerStep;
  // Weighing reads the text, so first see how far a batch could pay at best.
  std::vector<Fold> at_best;
  at_best.reserve(candidates.size());
  for (const Result* result : candidates) {
    const double share = result->view.kind == View::Kind::kFolded ? kTuning.best_share_of_refold
                                                                  : kTuning.best_share;
    at_best.push_back({result, {}, share * real(result->sent_tokens)});
  }
  candidates.resize(best_prefix(at_best, moment, costs, may_lose));
  if (candidates.empty()) return {};

  std::vector<Fold> folds = weigh_all(candidates, moment, costs, permits);
  folds.resize(best_prefix(folds, moment, costs, may_lose));
  std::vector<Change> changes;
  changes.reserve(folds.size());
  for (const Fold& fold : folds) {
    changes.push_back(
        {fold.result->index,
         open_.at(fold.result->index).foldable->write(fold.choice, settings_.marker_style),
         costs.window_is_filling()     ? "folded because the context window was filling"
         : costs.first_uncached() == 0 ? "folded while nothing was cached"
                                       : "folded in a batch that paid for its rewrite"});
  }
  return changes;
}

std::optional<Change> Batcher::fold_now(const Result& result, const Moment& moment) {
  name_counts_.catch_up();
  FoldableResult* foldable = foldable_of(result, moment);
  if (foldable == nullptr) return std::nullopt;
  View view = foldable->write(
      foldable->choose(name_counts_.names(),
                       Chances(transcript_, liveness_, name_counts_.names(), result), 0),
      settings_.marker_style);
  if (text::estimate_tokens(view.text) >= result.tokens) return std::nullopt;
  return Change{result.index, std::move(view), "folded on request"};
}

}  // namespace ctxfold::history
