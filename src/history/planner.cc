#include "history/planner.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "history/tuning.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

constexpr size_t kSmallestStaleRead = 512;

}  // namespace

Planner::Planner(const Settings& settings, std::string_view directory,
                 Transcript::Exemption is_exempt, Transcript::ViewCheck original_behind)
    : settings_(settings),
      transcript_(directory, std::move(is_exempt), std::move(original_behind)),
      liveness_(settings.file_tools),
      shortener_(transcript_, liveness_, settings),
      weigher_(transcript_, liveness_, settings),
      batcher_(transcript_, weigher_) {}

void Planner::append(Message message) {
  transcript_.append(std::move(message));
  liveness_.catch_up(transcript_);
  liveness_.note_mentions(transcript_);
}

void Planner::extend(Part result, size_t position) {
  transcript_.extend(std::move(result), position);
  liveness_.catch_up(transcript_);
}

// Which lines its pointers hide is not known, so none of its lines counts as shown.
void Planner::set_stored_view(size_t result, std::optional<View> view) {
  if (!view) return;
  const Listing& listing = transcript_.results()[result].listing;
  view->first_number = listing.first_number();
  if (view->kind == View::Kind::kPointers) view->pointers = {{{0, listing.size()}, result}};
  set_view(result, std::move(*view));
}

bool Planner::work_ahead() {
  return shortener_.read_ahead() ||
         (settings_.batches && expects_batches_ && weigher_.read_ahead());
}

void Planner::set_view(size_t result, View view) {
  if (view.kind != View::Kind::kFolded) outlined_.erase(result);
  transcript_.set_view(result, std::move(view));
  const Result& changed = transcript_.results()[result];
  weigher_.view_changed(changed);
  if (!changed.view.pointers.empty()) unchecked_pointers_.insert(result);
  unchecked_pointers_.insert(changed.pointed_from.begin(), changed.pointed_from.end());
}

void Planner::replay(const std::vector<Change>& changes) {
  const auto& results = transcript_.results();
  results_counted_ = results.size();
  for (const Change& change : changes) {
    const auto fits = [&](const Pointer& pointer) {
      return pointer.target <= change.result &&
             pointer.lines.end <= results[change.result].listing.size();
    };
    if (change.result < results.size() && !results[change.result].part.stored &&
        std::ranges::all_of(change.view.pointers, fits))
      set_view(change.result, change.view);
  }
}

void Planner::apply(Change change) {
  if (change.view.kind == View::Kind::kPointers)
    change.reason = "repeats text that the request shows";
  if (change.view.kind == View::Kind::kSparse)
    change.reason = "needs only some of its line numbers";
  const Result& result = transcript_.results()[change.result];
  round_.try_emplace(change.result, Before{result.view, result.sent_tokens}).first->second.reason =
      std::move(change.reason);
  set_view(change.result, std::move(change.view));
}

void Planner::take_back() {
  for (auto& [result, before] : std::exchange(round_, {})) {
    outlined_.erase(result);
    set_view(result, std::move(before.view));
  }
}

Round Planner::undo() {
  take_back();
  Round repairs;
  for (const size_t index : std::exchange(unchecked_pointers_, {})) {
    const Result& result = transcript_.results()[index];
    if (result.part.stored || !dangles(transcript_, result)) continue;
    set_view(index, {});
    repairs.changes.push_back({index});
  }
  return repairs;
}

// Oldest first, so that a later result can point at what an earlier one has got back.
void Planner::repair_pointers(const NextRequest& request) {
  while (!unchecked_pointers_.empty()) {
    const Result& result =
        transcript_.results()[unchecked_pointers_.extract(unchecked_pointers_.begin()).value()];
    if (result.part.stored || !dangles(transcript_, result)) continue;
    // What follows a change is written again in any case, whether the change is ours or the host's.
    const bool follows_a_change = (!round_.empty() && round_.begin()->first < result.index) ||
                                  request.changed_message.value_or(SIZE_MAX) <= result.message;
    if (!request.may_edit_sent && request.was_sent(result.index) && !follows_a_change) {
      left_dangling_.insert(result.index);
      continue;
    }
    View repaired = shortener_.shorten(result);
    // It may only get lines back: others may be pointing at the ones that it shows.
    const bool hides_more = std::ranges::any_of(repaired.pointers, [&](const Pointer& pointer) {
      const auto begin = result.hidden.begin();
      return !std::all_of(begin + static_cast<std::ptrdiff_t>(pointer.lines.begin),
                          begin + static_cast<std::ptrdiff_t>(pointer.lines.end), std::identity());
    });
    if (hides_more && !result.pointed_from.empty()) repaired = shortener_.shorten(result, false);
    apply({result.index, std::move(repaired)});
    // An output's own text can read as a pointer that leads nowhere, and no repair would end.
    if (dangles(transcript_, result)) apply({result.index, shortener_.shorten(result, false)});
  }
}

void Planner::fold_requested(const NextRequest& request, bool only_chosen) {
  const auto fold = [&](const Result& result) {
    if (result.view.kind == View::Kind::kFolded || result.part.cleared || result.part.stored)
      return;
    if (std::optional<View> view = weigher_.outline_of(result, request))
      apply({result.index, std::move(*view), "folded on request"});
  };
  for (const size_t result : request.chosen) fold(transcript_.results()[result]);
  if (only_chosen) return;
  for (const size_t index : liveness_.take_newly_dead()) {
    const Result& result = transcript_.results()[index];
    const bool is_new_stale_read = !request.was_sent(result.index) && result.fate == Fate::kStale &&
                                   result.part.text.size() >= kSmallestStaleRead;
    if (settings_.fold_dead_at_once || (settings_.fold_new_stale_reads && is_new_stale_read))
      dead_.insert(index);
  }
  std::erase_if(dead_, [&](size_t index) {
    const Result& result = transcript_.results()[index];
    const bool too_recent =
        transcript_.messages().size() - result.message <= settings_.preserve_recent_messages;
    if (weigher_.may_change(result, request) && (settings_.fold_reads || result.call.reads.empty()))
      fold(result);
    return !too_recent || !settings_.fold_dead_at_once;
  });
}

void Planner::shorten(const Result& result, const NextRequest& request) {
  if (result.view.kind != View::Kind::kOriginal || result.part.is_error ||
      result.call.action == calls::Action::kRetrieval || !weigher_.may_change(result, request))
    return;
  View view = shortener_.shorten(result, result.pointed_from.empty());
  if (view.kind != View::Kind::kOriginal) apply({result.index, std::move(view)});
}

// Pointers may get back all that their targets lose, and then the cache is better left alone.
void Planner::make_room(const NextRequest& request) {
  std::map<size_t, Before> earlier = std::exchange(round_, {});
  std::vector<size_t> request_ends = transcript_.request_ends();
  const double tokens = real(transcript_.request_tokens());
  const double least = tokens > real(request.context_limit) ? 1 : kTuning.smallest_batch;
  cut_until_it_fits(request);
  if (tokens - real(transcript_.request_tokens()) < least) {
    take_back();
    transcript_.restore_request_ends(std::move(request_ends));
  }
  for (auto& [result, before] : earlier) round_[result] = std::move(before);
}

// Takes ever harsher means, each from the oldest result on.
void Planner::cut_until_it_fits(const NextRequest& request) {
  const auto take = [&](double share, const auto& means) {
    for (const Result& result : transcript_.results()) {
      if (real(transcript_.request_tokens()) <= share * real(request.context_limit)) break;
      if (request.was_sent(result.index) && weigher_.may_change(result, request)) means(result);
      repair_pointers(request);
    }
  };
  // A residue has to be read anew to be shortened, so one request does only a few seconds of that.
  constexpr size_t kMostBytesReadAnew = size_t{6} << 20;
  size_t bytes_read_anew = 0;
  const auto fold = [&](const Result& result) {
    if (!settings_.fold_reads && !result.call.reads.empty()) return;
    if (result.view.kind == View::Kind::kFolded) {
      if (outlined_.contains(result.index) || bytes_read_anew > kMostBytesReadAnew) return;
      bytes_read_anew += result.part.text.size();
    }
    outlined_.insert(result.index);
    std::optional<View> view = weigher_.outline_of(result, request);
    if (view && text::estimate_tokens(view->text) < result.sent_tokens)
      apply(
          {result.index, std::move(*view), "folded because the request would not fit the window"});
  };
  if (!settings_.batches || request.lossless)
    return take(0, [&](const Result& result) { shorten(result, request); });
  take(kTuning.filling_share, [&](const Result& result) {
    if (weigher_.may_fold(result, request)) fold(result);
  });
  take(kTuning.filling_share, [&](const Result& result) {
    if (transcript_.age(result) >= kTuning.working_steps) fold(result);
  });
  take(1, fold);
}

// Nothing changes after a light step, so that its request need not wait for the plan. A batch that
// was not foreseen then comes one request later.
bool Planner::passes_light_step(const NextRequest& request, size_t tokens) const {
  return !batch_is_near_ && !settings_.fold_dead_at_once && !settings_.fold_new_stale_reads &&
         !window_is_filling(request.prices, request.context_limit, real(tokens));
}

bool Planner::admit_as_light(const Part& part) {
  const bool is_light = !part.call_id.empty() && !batch_is_near_ &&
                        !shortener_.may_shorten(transcript_.as_next_result(part, 0));
  if (is_light) light_call_ = part.call_id;
  return is_light;
}

// The step is all that is new since the last decision, and the cache has outlasted it.
bool Planner::follows_light_step(const NextRequest& request, const Costs& costs) const {
  const auto added = transcript_.results() | std::views::drop(transcript_.first_new_result());
  const auto is_light = [&](const Result& one) {
    return one.part.text.size() < kLightResultBytes || one.part.call_id == light_call_;
  };
  return results_counted_ > 0 && results_counted_ == transcript_.first_new_result() &&
         !added.empty() && costs.first_uncached + 1 == transcript_.messages().size() &&
         std::ranges::all_of(added, is_light) &&
         passes_light_step(request, transcript_.request_tokens());
}

Round Planner::decide(const NextRequest& given, bool only_necessary) {
  round_.clear();
  if (transcript_.results().empty()) return {};
  NextRequest request = given;
  expects_batches_ = request.may_edit_sent && !request.lossless;
  const Costs costs(transcript_, liveness_, request);
  const bool active = !only_necessary && transcript_.messages().size() >= settings_.min_messages &&
                      transcript_.request_tokens() >= settings_.min_context_tokens;
  const bool is_light = follows_light_step(request, costs);
  batch_is_near_ = false;
  light_call_.reset();
  fold_requested(request, !active || request.lossless);
  if (active && settings_.batches && expects_batches_) {
    for (Change& change : batcher_.find_batch(request, costs)) {
      if (!is_light) apply(std::move(change));
    }
    batch_is_near_ = round_.empty() && batcher_.is_batch_near();
  }
  unchecked_pointers_.merge(std::exchange(left_dangling_, {}));
  repair_pointers(request);
  transcript_.set_in_doubt(request.first_in_doubt, true);
  for (size_t index = request.first_unsent;
       active && !is_light && index < transcript_.results().size(); ++index) {
    const Result& result = transcript_.results()[index];
    if (!wants_it_in_full(transcript_, liveness_, result)) shorten(result, request);
  }
  transcript_.set_in_doubt(request.first_in_doubt, false);
  // Where batches are ruled out, the host's own compaction is the way out. But if views were lost,
  // what was sent has changed already, and an edit can void no more of a model's reasoning.
  const bool is_first_request = !std::exchange(has_decided_, true);
  if (settings_.batches && expects_batches_
          ? overflows(transcript_, request)
          : is_first_request && has_lost_views(transcript_, request)) {
    request.may_edit_sent = true;
    make_room(request);
  }
  unchecked_pointers_.clear();
  Round round = close_round(request, costs, !only_necessary);
  // Another engine that has decided first may have a batch in sight. The next step takes room too.
  round.passes_light_step =
      !only_necessary && passes_light_step(request, transcript_.request_tokens() * 3 / 2);
  const auto& results = transcript_.results();
  for (size_t index =
           std::max(std::exchange(results_counted_, results.size()), request.first_unsent);
       index < results.size(); ++index) {
    if (repeats_what_was_pointed_to(transcript_, liveness_, results[index]))
      round.repeated_reads.push_back(index);
  }
  return round;
}

Round Planner::close_round(const NextRequest& request, const Costs& costs, bool is_new_request) {
  Round round;
  size_t batch_before = 0;
  size_t batch_after = 0;
  size_t rewrite_start = costs.first_uncached;
  for (const auto& [index, before] : round_) {
    const Result& result = transcript_.results()[index];
    round.changes.push_back({index, result.view, before.reason});
    if (!request.was_sent(result.index)) continue;
    ++round.batch_results;
    batch_before += before.sent_tokens;
    batch_after += result.sent_tokens;
    rewrite_start = std::min(rewrite_start, costs.cache.first_miss(result.message));
  }
  round.batch_tokens = batch_before - std::min(batch_before, batch_after);
  for (size_t message = rewrite_start; message < costs.first_uncached; ++message)
    round.rewritten_tokens += transcript_.weight(message).tokens;

  if (is_new_request || !round.changes.empty())
    batcher_.charge_request(costs, round.batch_tokens, round.rewritten_tokens);
  return round;
}

}  // namespace ctxfold::history
