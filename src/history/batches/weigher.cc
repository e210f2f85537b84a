#include "history/batches/weigher.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "history/tuning.h"
#include "history/view_writer.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

// A read that no later one has replaced.
bool is_live_view(const Result& result) {
  return !result.call.reads.empty() && !result.failed() &&
         (result.fate == Fate::kLive || result.fate == Fate::kStale);
}

bool is_open(const Result& result) {
  return result.view.kind == View::Kind::kFolded ? result.sent_tokens >= kTuning.smallest_refold
                                                 : result.tokens >= kTuning.smallest_fold;
}

double caution(const Costs& costs) {
  if (!costs.prices.has_cache()) return kTuning.caution_without_cache;
  return costs.first_uncached == 0 ? kTuning.caution_while_cold : kTuning.caution;
}

}  // namespace

bool Weigher::may_change(const Result& result, const NextRequest& request) const {
  const size_t newer_messages = transcript_.messages().size() - 1 - result.message;
  if (!request.may_edit_sent && request.was_sent(result.index)) return false;
  return !result.exempt && !result.part.cleared && !result.part.stored &&
         result.message >= std::max(request.frozen_messages, settings_.preserve_oldest_messages) &&
         newer_messages >= settings_.preserve_recent_messages;
}

bool Weigher::may_fold(const Result& result, const NextRequest& request) const {
  if (transcript_.age(result) < kTuning.working_steps || !may_change(result, request)) return false;
  if (result.call.action == calls::Action::kTodo) return result.fate != Fate::kLive;
  if (!result.call.reads.empty() && !settings_.fold_reads) return false;
  if (!is_live_view(result)) return true;
  if (liveness_.is_wanted(result)) return false;
  const Liveness::Activity activity = liveness_.activity_of(result);
  const size_t last_edit = std::max(activity.last_edit, activity.last_failed_edit.value_or(0));
  // The file that was edited last is where the agent's attention is.
  const size_t rest = activity.last_edit == liveness_.last_edit_step() ? kTuning.steps_of_attention
                                                                       : kTuning.working_steps;
  const bool being_edited =
      (activity.edited || activity.last_failed_edit) && transcript_.steps() - last_edit <= rest;
  return !being_edited && transcript_.steps() - activity.last_touch >= kTuning.working_steps;
}

void Weigher::view_changed(const Result& result) {
  names_.view_changed(result);
  if (is_open(result))
    open_.try_emplace(result.index);
  else
    open_.erase(result.index);
}

FoldableResult* Weigher::foldable_of(const Result& result, const NextRequest& request) {
  auto& [foldable, weighed] = open_[result.index];
  if (!foldable) {
    std::optional<std::string> original;
    if (!result.arrival_hash.empty() && request.original_of)
      original = request.original_of(result.arrival_hash);
    if (result.arrived_folded() && !original) {
      open_.erase(result.index);
      return nullptr;
    }
    foldable.emplace(result, std::move(original), names_, settings_);
  }
  // Only now, so that no decision depends on whether there was time to read ahead.
  if (!std::exchange(weighed, true)) foldable->declare(names_);
  return &*foldable;
}

void Weigher::open_new_results() {
  for (; results_seen_ < transcript_.results().size(); ++results_seen_) {
    if (is_open(transcript_.results()[results_seen_])) open_.try_emplace(results_seen_);
  }
}

bool Weigher::read_ahead() {
  if (names_.read_ahead()) return true;
  open_new_results();
  const auto next = open_.lower_bound(results_read_);
  if (next == open_.end()) return false;
  results_read_ = next->first + 1;
  const Result& result = transcript_.results()[next->first];
  if (std::optional<FoldableResult>& foldable = next->second.foldable;
      !foldable && !result.arrived_folded())
    foldable.emplace(result, std::nullopt, names_, settings_);
  return true;
}

std::vector<const Result*> Weigher::open_results() {
  open_new_results();
  std::vector<const Result*> results;
  for (const size_t index : open_ | std::views::keys | std::views::reverse)
    results.push_back(&transcript_.results()[index]);
  return results;
}

// The surroundings of the file's latest edit, while that is recent.
std::optional<text::LineRange> Weigher::lines_being_edited(const Result& result) const {
  constexpr size_t kShortestAnchor = 12;
  const Liveness::Activity activity = liveness_.activity_of(result);
  if (result.fate != Fate::kStale || result.arrived_folded() ||
      result.view.kind == View::Kind::kFolded ||
      transcript_.steps() - activity.last_edit > kTuning.recent_edit_steps)
    return std::nullopt;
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

Weigher::Dependents Weigher::dependents_of(const Result& result, const std::set<size_t>& folded,
                                           const NextRequest& request) const {
  Dependents dependents;
  if (const auto lines = lines_being_edited(result)) dependents.pinned.push_back(*lines);
  for (const size_t index : result.pointed_from) {
    if (folded.contains(index)) continue;
    const Result& dependent = transcript_.results()[index];
    for (const Pointer& pointer : dependent.view.pointers) {
      if (pointer.target != result.index || pointer.to_input) continue;
      if (transcript_.age(dependent) >= kTuning.working_steps && may_change(dependent, request)) {
        dependents.repairable.push_back(&pointer);
      } else {
        dependents.pinned.push_back(pointer.target_lines());
      }
    }
  }
  return dependents;
}

// Leaves the counts of names as it would be after the fold, if there is one.
std::optional<Fold> Weigher::weigh(const Result& result, const Dependents& dependents,
                                   const NextRequest& request, const Costs& costs,
                                   PassageSet& weighed) {
  const FoldableResult* foldable = foldable_of(result, request);
  if (foldable == nullptr || (!dependents.pinned.empty() && !foldable->is_exact()))
    return std::nullopt;
  names_.count_copies(result.index, -1);
  // Of a need that arises in every request to come.
  const double cost_of_need = costs.requests_to_come * costs.retrieval_cost(result.tokens);
  Fold fold{&result,
            choose_lines(*foldable, {transcript_, liveness_, names_, weighed},
                         caution(costs) * cost_of_need / costs.token_value, dependents.pinned)};
  fold.saved_tokens = real(result.sent_tokens) - real(fold.choice.tokens);

  for (const Pointer* pointer : dependents.repairable) {
    const text::LineRange lines = pointer->target_lines();
    bool stays = foldable->is_exact();
    for (size_t line = lines.begin; stays && line < lines.end; ++line)
      stays = fold.choice.kept[line];
    if (!stays)
      fold.saved_tokens -= real(tokens_sent_for(result, lines, foldable->thins_numbers()));
  }
  fold.risk = fold.choice.expected_needs * cost_of_need;
  // A result that is mostly pointers goes with its targets, or it would keep them all.
  const bool points = result.view.kind == View::Kind::kPointers;
  const double frees = points ? std::max(0.0, real(foldable->tokens_of(foldable->layout().body)) -
                                                  real(result.sent_tokens)) /
                                    2
                              : 0;
  const double worth = fold.saved_tokens + frees - kTuning.least_saving_of_fold;
  if (worth * costs.token_value <= kTuning.caution_of_batch * fold.risk ||
      fold.choice.tokens >= result.tokens) {
    names_.count_copies(result.index, 1);
    return std::nullopt;
  }
  names_.count_copies(fold.choice.kept_names, 1);
  for (const FoldableResult::Unit& unit : foldable->units()) {
    if (result.view.kind != View::Kind::kFolded || fold.choice.kept[unit.lines.begin])
      weighed.insert(unit.digest);
  }
  return fold;
}

// Goes from the newest to the oldest, so that each result knows which of its pointers remain.
std::vector<Fold> Weigher::weigh_all(const std::vector<const Result*>& candidates,
                                     const NextRequest& request, const Costs& costs) {
  names_.catch_up();
  std::vector<Fold> folds;
  std::set<size_t> folded;
  PassageSet weighed;
  for (const Result* result : candidates) {
    std::optional<Fold> fold =
        weigh(*result, dependents_of(*result, folded, request), request, costs, weighed);
    if (!fold) continue;
    folded.insert(result->index);
    folds.push_back(std::move(*fold));
  }
  for (const Fold& fold : folds) {
    names_.count_copies(fold.choice.kept_names, -1);
    names_.count_copies(fold.result->index, 1);
  }
  return folds;
}

std::optional<View> Weigher::outline_of(const Result& result, const NextRequest& request) {
  names_.catch_up();
  const FoldableResult* foldable = foldable_of(result, request);
  if (foldable == nullptr) return std::nullopt;
  View view =
      foldable->write(choose_lines(*foldable, {transcript_, liveness_, names_, {}}, 0).kept);
  // Pointers may be shorter still, but they keep their targets from being folded.
  const bool points = result.view.kind == View::Kind::kPointers;
  return text::estimate_tokens(view.text) < (points ? result.tokens : result.sent_tokens)
             ? std::optional(std::move(view))
             : std::nullopt;
}

}  // namespace ctxfold::history
