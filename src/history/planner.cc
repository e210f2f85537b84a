#include "history/planner.h"

#include <algorithm>

#include "history/pointers.h"
#include "history/tune.h"

namespace ctxfold::history {
namespace {

constexpr size_t kWorkingSteps = 3;
constexpr size_t kSmallestStaleRead = 512;

double real(size_t count) { return static_cast<double>(count); }

}  // namespace

Planner::Planner(const Settings& settings, std::string directory, Transcript::Exemption is_exempt)
    : settings_(settings),
      transcript_(std::move(directory), std::move(is_exempt)),
      liveness_(settings.file_tools),
      batcher_(transcript_, liveness_, settings) {}

void Planner::append(Message message) {
  transcript_.append(std::move(message));
  liveness_.catch_up(transcript_);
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
    if (!dangles(transcript_.results()[index])) continue;
    set_view(index, {});
    repairs.changes.push_back({index});
  }
  return repairs;
}

bool Planner::is_live_view(const Result& result) {
  return !result.call.reads.empty() && !result.failed() &&
         (result.fate == Fate::kLive || result.fate == Fate::kStale);
}

bool Planner::may_change(const Result& result, const Moment& moment) const {
  const size_t newer_messages = transcript_.messages().size() - 1 - result.message;
  return !result.exempt && !result.part.cleared && !is_instruction(result) &&
         result.message >= std::max(moment.frozen_messages, settings_.preserve_oldest_messages) &&
         newer_messages >= settings_.preserve_recent_messages;
}

bool Planner::may_fold(const Result& result, const Moment& moment) const {
  if (transcript_.age(result) < kWorkingSteps || !may_change(result, moment)) return false;
  if (result.call.action == Action::kTodo) return result.fate != Fate::kLive;
  if (!result.call.reads.empty() && !settings_.fold_reads) return false;
  if (!is_live_view(result)) return true;
  const Liveness::Activity activity = liveness_.activity_of(result);
  const size_t last_edit = std::max(activity.last_edit, activity.last_failed_edit.value_or(0));
  const bool being_edited =
      (activity.edited || activity.last_failed_edit) &&
      transcript_.steps() - last_edit <=
          (activity.edited && activity.last_edit == liveness_.last_edit_step() ? TUNE(FOCUS, 8)
                                                                               : 3);
  return !being_edited && transcript_.steps() - activity.last_touch > TUNE(TOUCH, 2);
}

// The agent asks again for what it was just pointed to, or an edit has just failed on its idea of
// the file.
bool Planner::wants_it_in_full(const Result& result) const {
  const auto just_before = [&](size_t step) {
    return step < result.step && step + 2 >= result.step;
  };
  if (const auto failed = liveness_.activity_of(result).last_failed_edit;
      failed && just_before(*failed))
    return true;
  const auto& results = transcript_.results();
  for (size_t i = result.index; i-- > 0 && results[i].step + 2 >= result.step;) {
    const Result& earlier = results[i];
    if (earlier.step == result.step && i + 64 < result.index) break;
    if (!earlier.call.changes.empty() && !earlier.failed()) return false;
    if (earlier.view.kind != View::Kind::kPointers || !just_before(earlier.step) ||
        result.call.action == Action::kTodo)
      continue;
    if (liveness_.asked_before(result) == i) return true;
    if (earlier.call.reads.size() != 1 || result.call.reads.size() != 1) continue;
    const FileRead& was = earlier.call.reads[0];
    const FileRead& is = result.call.reads[0];
    if (was.path == is.path && is.first >= was.first && is.last <= was.last) return true;
  }
  return false;
}

bool Planner::dangles(const Result& result) const {
  return !result.part.cleared &&
         std::ranges::any_of(result.view.pointers, [&](const Pointer& pointer) {
           const Result& target = transcript_.results()[pointer.target];
           if (pointer.to_input) return false;
           for (size_t line = pointer.target_begin;
                line < pointer.target_begin + pointer.lines.size(); ++line) {
             if (line >= target.listing.size() || !target.shows(line)) return true;
           }
           return false;
         });
}

// Oldest first, so that a later result can point at what an earlier one has got back.
void Planner::repair_pointers() {
  while (!unchecked_pointers_.empty()) {
    const Result& result =
        transcript_.results()[unchecked_pointers_.extract(unchecked_pointers_.begin()).value()];
    if (!dangles(result)) continue;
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
    const bool is_new_stale_read =
        moment.last_step_is_unsent && index >= transcript_.first_new_result() &&
        result.fate == Fate::kStale && result.part.text.size() >= kSmallestStaleRead;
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
    if (result.view.kind != View::Kind::kOriginal || result.call.action == Action::kRetrieval ||
        result.part.is_error)
      continue;
    if (!may_change(result, moment) || wants_it_in_full(result)) continue;
    View view = point_at_repeats(transcript_, result, spans_, settings_.marker_style);
    if (view.kind != View::Kind::kOriginal)
      apply({index, std::move(view), "repeats text that the request shows"});
  }
}

Round Planner::decide(const Moment& moment, bool only_necessary) {
  round_.clear();
  if (transcript_.results().empty()) return {};
  const Outlook outlook(transcript_, liveness_, moment);
  const bool active = !only_necessary && transcript_.messages().size() >= settings_.min_messages &&
                      outlook.context_tokens() >= settings_.min_context_tokens;
  fold_requested(moment, !active);
  if (active && settings_.batches) {
    const Batcher::Permits permits{[&](const Result& result) { return may_fold(result, moment); },
                                   [&](const Result& result) {
                                     return transcript_.age(result) >= kWorkingSteps &&
                                            may_change(result, moment);
                                   }};
    for (Change& change : batcher_.find_batch(moment, outlook, permits,
                                              TUNE(LOSE, 0.07) * bill_ + TUNE(BAL, 1) * balance_))
      apply(std::move(change));
  }
  repair_pointers();
  if (active && settings_.pointers && moment.last_step_is_unsent) point_at_arrivals(moment);
  unchecked_pointers_.clear();
  return close_round(moment, outlook);
}

Round Planner::close_round(const Moment& moment, const Outlook& outlook) {
  Round round;
  size_t batch_before = 0;
  size_t batch_after = 0;
  size_t rewrite_start = outlook.first_uncached();
  for (const auto& [index, before] : round_) {
    const Result& result = transcript_.results()[index];
    round.changes.push_back({index, result.view, before.reason});
    if (moment.last_step_is_unsent && index >= transcript_.first_new_result()) continue;
    ++round.batch_results;
    batch_before += before.sent_tokens;
    batch_after += result.sent_tokens;
    rewrite_start = std::min(rewrite_start, outlook.rewrite_start(result.message));
  }
  round.batch_tokens = batch_before - std::min(batch_before, batch_after);
  for (size_t message = rewrite_start; message < outlook.first_uncached(); ++message)
    round.rewritten_tokens += transcript_.weight(message).tokens;

  const Prices& prices = moment.prices;
  const double surcharge = prices.write - prices.read;
  const size_t saved = transcript_.saved_tokens();
  const size_t unfolded = kAssumedPrefixTokens + transcript_.sent_tokens() + saved;
  const double requests = real(std::max<size_t>(transcript_.steps() - steps_billed_, 1));
  bill_ += requests * prices.read * real(unfolded + tokens_billed_) / 2 +
           surcharge * real(unfolded - tokens_billed_);
  const double never_sent = real(saved) - real(saved_tokens_billed_) - real(round.batch_tokens);
  balance_ += prices.read * real(saved) +
              surcharge * ((requests == 1 ? never_sent : 0) - real(round.rewritten_tokens));
  if (outlook.first_uncached() == 0) balance_ += surcharge * real(saved);
  for (size_t i = transcript_.first_new_result(); i < transcript_.results().size(); ++i) {
    if (transcript_.results()[i].call.action == Action::kRetrieval)
      balance_ -= TUNE(RETB, 1) * outlook.retrieval_cost();
  }
  tokens_billed_ = unfolded;
  saved_tokens_billed_ = saved;
  steps_billed_ = transcript_.steps();
  return round;
}

}  // namespace ctxfold::history
