#include "history/planner.h"

#include <algorithm>

#include "history/repeats/pointers.h"

#include "history/tuning.h"

namespace ctxfold::history {
namespace {

constexpr size_t kSmallestStaleRead = 512;

// A read that no later one has replaced.
bool is_live_view(const Result& result) {
  return !result.call.reads.empty() && !result.failed() &&
         (result.fate == Fate::kLive || result.fate == Fate::kStale);
}

}  // namespace

Planner::Planner(const Settings& settings, std::string_view directory,
                 Transcript::Exemption is_exempt, Transcript::ViewCheck original_behind)
    : settings_(settings),
      transcript_(directory, std::move(is_exempt), std::move(original_behind)),
      liveness_(settings.file_tools),
      batcher_(transcript_, liveness_, settings) {}

void Planner::append(Message message) {
  transcript_.append(std::move(message));
  liveness_.catch_up(transcript_);
}

bool Planner::work_ahead() {
  if (settings_.pointers) spans_.catch_up(transcript_);
  return settings_.batches && batcher_.read_ahead();
}

void Planner::set_view(size_t result, View view) {
  transcript_.set_view(result, std::move(view));
  const Result& changed = transcript_.results()[result];
  batcher_.view_changed(changed);
  if (changed.view.kind == View::Kind::kPointers) unchecked_pointers_.insert(result);
  unchecked_pointers_.insert(changed.pointed_from.begin(), changed.pointed_from.end());
}

void Planner::replay(const std::vector<Change>& changes) {
  const auto& results = transcript_.results();
  for (const Change& change : changes) {
    const auto fits = [&](const Pointer& pointer) {
      return pointer.target <= change.result &&
             pointer.lines.end <= results[change.result].listing.size();
    };
    if (change.result < results.size() && std::ranges::all_of(change.view.pointers, fits))
      set_view(change.result, change.view);
  }
}

void Planner::apply(Change change) {
  const Result& result = transcript_.results()[change.result];
  round_.try_emplace(change.result, Before{result.view, result.sent_tokens}).first->second.reason =
      std::move(change.reason);
  set_view(change.result, std::move(change.view));
}

Round Planner::undo() {
  for (auto& [result, before] : round_) set_view(result, std::move(before.view));
  round_.clear();
  Round repairs;
  for (const size_t index : std::exchange(unchecked_pointers_, {})) {
    if (!dangles(transcript_, transcript_.results()[index])) continue;
    set_view(index, {});
    repairs.changes.push_back({index});
  }
  return repairs;
}

bool Planner::was_sent(const Result& result, const Moment& moment) const {
  return !moment.last_step_is_unsent || result.index < transcript_.first_new_result();
}

bool Planner::may_change(const Result& result, const Moment& moment) const {
  const size_t newer_messages = transcript_.messages().size() - 1 - result.message;
  if (!moment.may_edit_sent && was_sent(result, moment)) return false;
  return !result.exempt && !result.part.cleared && !is_instruction(result) &&
         result.message >= std::max(moment.frozen_messages, settings_.preserve_oldest_messages) &&
         newer_messages >= settings_.preserve_recent_messages;
}

bool Planner::may_fold(const Result& result, const Moment& moment) const {
  if (transcript_.age(result) < kTuning.working_steps || !may_change(result, moment)) return false;
  if (result.call.action == calls::Action::kTodo) return result.fate != Fate::kLive;
  if (!result.call.reads.empty() && !settings_.fold_reads) return false;
  if (!is_live_view(result)) return true;
  const Liveness::Activity activity = liveness_.activity_of(result);
  const size_t last_edit = std::max(activity.last_edit, activity.last_failed_edit.value_or(0));
  // The file that was edited last is where the agent's attention is.
  const size_t rest = activity.last_edit == liveness_.last_edit_step() ? kTuning.steps_of_attention
                                                                       : kTuning.working_steps;
  const bool being_edited =
      (activity.edited || activity.last_failed_edit) && transcript_.steps() - last_edit <= rest;
  return !being_edited && transcript_.steps() - activity.last_touch >= kTuning.working_steps;
}

// Oldest first, so that a later result can point at what an earlier one has got back.
void Planner::repair_pointers(const Moment& moment) {
  while (!unchecked_pointers_.empty()) {
    const Result& result =
        transcript_.results()[unchecked_pointers_.extract(unchecked_pointers_.begin()).value()];
    if (!dangles(transcript_, result)) continue;
    const bool follows_a_fold = !round_.empty() && round_.begin()->first < result.index;
    if (!moment.may_edit_sent && was_sent(result, moment) && !follows_a_fold) continue;
    View repaired = point_at_repeats(transcript_, result, spans_, settings_.marker_style);
    // It may only get lines back: others may be pointing at the ones that it shows.
    const bool hides_more = std::ranges::any_of(repaired.pointers, [&](const Pointer& pointer) {
      const auto begin = result.hidden.begin();
      return !std::all_of(begin + static_cast<std::ptrdiff_t>(pointer.lines.begin),
                          begin + static_cast<std::ptrdiff_t>(pointer.lines.end), std::identity());
    });
    apply({result.index, hides_more && !result.pointed_from.empty() ? View() : std::move(repaired),
           "repeats text that the request shows"});
  }
}

void Planner::fold_requested(const Moment& moment, bool only_chosen) {
  const auto fold = [&](const Result& result) {
    if (result.view.kind == View::Kind::kFolded || result.part.cleared) return;
    if (std::optional<Change> change = batcher_.fold_now(result, moment)) apply(std::move(*change));
  };
  for (const size_t result : moment.chosen) fold(transcript_.results()[result]);
  if (only_chosen) return;
  for (const size_t index : liveness_.take_newly_dead()) {
    const Result& result = transcript_.results()[index];
    const bool is_new_stale_read = !was_sent(result, moment) && result.fate == Fate::kStale &&
                                   result.part.text.size() >= kSmallestStaleRead;
    if (settings_.fold_dead_at_once || (settings_.fold_new_stale_reads && is_new_stale_read))
      dead_.insert(index);
  }
  std::erase_if(dead_, [&](size_t index) {
    const Result& result = transcript_.results()[index];
    const bool too_recent =
        transcript_.messages().size() - result.message <= settings_.preserve_recent_messages;
    if (may_change(result, moment) && (settings_.fold_reads || result.call.reads.empty()))
      fold(result);
    return !too_recent || !settings_.fold_dead_at_once;
  });
}

void Planner::point_at_arrivals(const Moment& moment) {
  for (size_t index = transcript_.first_new_result(); index < transcript_.results().size();
       ++index) {
    const Result& result = transcript_.results()[index];
    if (result.view.kind != View::Kind::kOriginal ||
        result.call.action == calls::Action::kRetrieval || result.part.is_error)
      continue;
    if (!may_change(result, moment) || wants_it_in_full(transcript_, liveness_, result)) continue;
    View view = point_at_repeats(transcript_, result, spans_, settings_.marker_style);
    if (view.kind != View::Kind::kOriginal)
      apply({index, std::move(view), "repeats text that the request shows"});
  }
}

Round Planner::decide(const Moment& moment, bool only_necessary) {
  round_.clear();
  if (transcript_.results().empty()) return {};
  const Costs costs(transcript_, liveness_, moment);
  const bool active = !only_necessary && transcript_.messages().size() >= settings_.min_messages &&
                      costs.context_tokens() >= settings_.min_context_tokens;
  fold_requested(moment, !active || moment.lossless);
  if (active && settings_.batches && moment.may_edit_sent && !moment.lossless) {
    const Batcher::Permits permits{[&](const Result& result) { return may_fold(result, moment); },
                                   [&](const Result& result) {
                                     return transcript_.age(result) >= kTuning.working_steps &&
                                            may_change(result, moment);
                                   }};
    for (Change& change : batcher_.find_batch(moment, costs, permits, loss_limit_.may_lose()))
      apply(std::move(change));
  }
  repair_pointers(moment);
  if (active && settings_.pointers && moment.last_step_is_unsent) point_at_arrivals(moment);
  unchecked_pointers_.clear();
  return close_round(moment, costs, !only_necessary);
}

Round Planner::close_round(const Moment& moment, const Costs& costs, bool is_new_request) {
  Round round;
  size_t batch_before = 0;
  size_t batch_after = 0;
  size_t rewrite_start = costs.first_uncached();
  for (const auto& [index, before] : round_) {
    const Result& result = transcript_.results()[index];
    round.changes.push_back({index, result.view, before.reason});
    if (!was_sent(result, moment)) continue;
    ++round.batch_results;
    batch_before += before.sent_tokens;
    batch_after += result.sent_tokens;
    rewrite_start = std::min(rewrite_start, costs.rewrite_start(result.message));
  }
  round.batch_tokens = batch_before - std::min(batch_before, batch_after);
  for (size_t message = rewrite_start; message < costs.first_uncached(); ++message)
    round.rewritten_tokens += transcript_.weight(message).tokens;

  if (is_new_request || !round.changes.empty())
    loss_limit_.charge_request(transcript_, moment.prices, costs, round.batch_tokens,
                               round.rewritten_tokens);
  return round;
}

}  // namespace ctxfold::history
