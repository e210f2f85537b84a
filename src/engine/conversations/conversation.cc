#include <algorithm>
#include <iterator>
#include <ranges>

#include "engine/conversations/conversations.h"
#include "engine/state.h"
#include "hosts/host.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

using history::Result, history::View;
using std::chrono::steady_clock;

// A larger original is not read back just to fold its view further.
constexpr size_t kLargestRefold = size_t{1} << 20;
constexpr size_t kLargestWindow = 1'000'000;

bool same_part(const Part& a, const Part& b) {
  return a.type == b.type && a.call_id == b.call_id && a.cleared == b.cleared && a.text == b.text &&
         a.arguments == b.arguments;
}

// After a revert or a compaction, the last result is no longer where it was.
bool was_edited_in_place(const history::Transcript& before, const History& now) {
  if (before.results().empty()) return false;
  const Result& last = before.results().back();
  if (last.message < now.kept) return true;
  const size_t index = last.message - now.kept;
  return index < now.messages.size() && last.position < now.messages[index].parts.size() &&
         now.messages[index].parts[last.position].call_id == last.part.call_id;
}

// A saving that cannot be checked is not claimed.
std::optional<size_t> tokens_unfolded(StoreHandle& handle, const std::string& conversation,
                                      const Part& result) {
  std::optional<size_t> tokens;
  ignoring_failure([&] {
    const std::string hash =
        Ledger(conversation, handle).original_behind(result.call_id, result.text);
    if (!hash.empty()) tokens = handle.read(&Store::tokens_before_folding, hash);
  });
  return tokens;
}

std::string log_line(const history::Round& round, config::LogLevel level) {
  if (level == config::LogLevel::kSilent ||
      (level == config::LogLevel::kInfo && round.batch_results == 0))
    return "";
  return text::concat("ctxfold: folded ", text::counted(round.batch_results, "old result"), " (",
                      round.batch_tokens, " tokens) and ",
                      round.changes.size() - round.batch_results, " new");
}

bool allows_edits(const models::Terms& terms, const config::Options& options) {
  return terms.on_edit == models::OnEdit::kKept ||
         (terms.on_edit == models::OnEdit::kDropped && options.history.may_drop_reasoning);
}

// The planner's own view of a result wins.
void add_arrivals(std::vector<Replacement> arrivals, std::vector<Replacement>& replacements) {
  const auto place = [](const Replacement& one) { return std::pair(one.message, one.part); };
  const auto added = replacements.insert(replacements.end(), std::move_iterator(arrivals.begin()),
                                         std::move_iterator(arrivals.end()));
  std::ranges::inplace_merge(replacements, added, {}, place);
  replacements.erase(std::ranges::unique(replacements, {}, place).begin(), replacements.end());
}

}  // namespace

// How many of the given messages the planner has, after it has taken in a last one that has grown.
size_t Conversation::count_known(History& history) {
  size_t known = 0;
  for (Message& message : history.messages) {
    const size_t index = history.kept + known;
    if (index == size() || message.role != transcript().messages()[index].role) break;
    const bool is_known =
        history.arrival_only
            ? planner_->amend(index, message)
            : std::ranges::equal(message.parts, transcript().messages()[index].parts, same_part);
    if (!is_known) break;
    ++known;
  }
  return known;
}

// Leaves in `history` every message from the first on.
void Conversation::start_over(History& history, size_t unchanged) {
  // That a result went unchanged is written late, and the new planner has to know it.
  ignoring_failure([&] { flush(); });
  if (history.kept + history.messages.size() > unchanged) changed_message_ = unchanged;
  // An edit changes the chain, and with it the place of every later decision in the ledger.
  // A revert finds its decisions, but one that never went out may have been taken back only later.
  const bool was_edited = was_edited_in_place(transcript(), history);
  if (!sent_before_ && !history.arrival_only &&
      (was_edited || !allows_edits(terms_, state_.options)))
    sent_before_ = as_sent(transcript(), was_edited ? size() : unchanged);
  std::vector<Message> kept = std::move(planner_->planner()).release_messages(history.kept);
  history.messages.insert(history.messages.begin(), std::move_iterator(kept.begin()),
                          std::move_iterator(kept.end()));
  planner_ = std::make_unique<RecordedPlanner>(id_, state_);
  observed_ = {};
  planned_results_ = 0;
}

// Gives the planner the messages from `first` on. False if the deadline passed before the end.
bool Conversation::take_in(History& history, size_t first, Time deadline) {
  std::vector<Message>& messages = history.messages;
  planner_->catch_up();
  const std::optional<SentRequest>& sent = history.last_sent ? history.last_sent : sent_before_;
  const size_t sent_messages =
      sent ? std::min(sent->messages, size() + messages.size() - first) : 0;
  for (size_t next = first;; ++next) {
    if (sent && size() == sent_messages) planner_->match(*sent);
    if (next == messages.size()) break;
    if (next > first && steady_clock::now() >= deadline) return false;
    observed_.add(messages[next]);
    planner_->append(std::move(messages[next]));
  }
  // A long history that is new to the planner is read in steps, so that each call can end in time.
  while (planned_results_ == 0 && deadline != Time::max() && !history.arrival_only &&
         planner().work_ahead()) {
    if (steady_clock::now() >= deadline) return false;
  }
  return true;
}

history::NextRequest Conversation::next_request(const History& history) {
  terms_ = state_.terms_of(history.model, observed_);
  const bool is_on =
      history.can_retrieve && (transcript().results().empty() || state_.store.is_folding(id_));
  const bool decides = is_on && !state_.setup.replay_only;
  history::NextRequest request{.prices = terms_.prices,
                               .frozen_messages = history.frozen,
                               .lossless = history.lossless,
                               .changed_message = changed_message_};
  if (history.last_sent) request.recorded_messages = history.last_sent->messages;
  if (decides) request.first_unsent = transcript().first_new_result();
  if (history.arrival_only) {
    request.first_in_doubt = transcript().first_new_result();
  } else {
    request.may_edit_sent = decides && allows_edits(terms_, state_.options);
    // A window that overflows outranks that, so it is named only where an edit could help.
    if (is_on) request.context_limit = terms_.context_limit;
  }
  request.original_of = [this](const std::string& hash) -> std::optional<std::string> {
    Lookup lookup = state_.store.read(&Store::get, id_, hash);
    if (lookup.status != Lookup::Status::kFound || lookup.original.size() > kLargestRefold)
      return std::nullopt;
    return std::move(lookup.original);
  };
  const std::set<std::string> chosen = state_.registry.parts_of(id_);
  if (chosen.empty() || !decides || terms_.on_edit == models::OnEdit::kRefused) return request;
  for (const Result& result : transcript().results()) {
    if (chosen.contains(part_id(result.part))) request.chosen.push_back(result.index);
  }
  return request;
}

std::vector<Replacement> Conversation::replacements(const History& history, bool with_receipts) {
  const auto& results = transcript().results();
  std::set<size_t> changed = planner_->take_changed();
  // The caller knows the views of the messages that it kept, unless those were decided afresh.
  for (const Result& result : results | std::views::reverse) {
    if (result.message < history.kept && result.index < planned_results_) break;
    changed.insert(result.index);
  }
  std::vector<Replacement> list;
  for (const size_t index : changed) {
    if (index >= results.size()) continue;
    const Result& result = results[index];
    if (result.view.kind != View::Kind::kOriginal && !result.part.cleared &&
        result.message >= history.frozen) {
      list.push_back(replacement_for(transcript(), result, with_receipts));
    } else if (result.message < history.kept) {
      list.push_back({result.message, result.position});
    }
  }
  return list;
}

Plan Conversation::plan(History history) {
  if (!state_.telemetry.can_follow(history)) return {.out_of_sync = true};
  const Time deadline = history.time_limit_ms > 0
                            ? steady_clock::now() + std::chrono::milliseconds(history.time_limit_ms)
                            : Time::max();
  Plan plan = fold_arrivals(state_, history, deadline);
  if (!history.plan_history && history.compaction == History::Compacting::kStored) {
    Compactor apart(id_, state_);
    plan.out_of_sync = !apart.follow(history);
    apart.complete(plan);
  }
  if (plan.unfinished || !history.plan_history) return plan;
  if (!compactor_.follow(history)) return {.out_of_sync = true};
  PlannedRequest counted{history, [&store = state_.store, id = id_](const Part& result) {
                           return tokens_unfolded(store, id, result);
                         }};

  compactor_.apply(history);
  if (history.kept > size()) return {.out_of_sync = true};
  size_t known = count_known(history);
  if (history.kept + known < size()) {
    // Of the kept messages, the planner has followed only the results, and not as they are stored.
    if (history.arrival_only && history.kept > 0) return {.out_of_sync = true};
    start_over(history, history.kept + std::exchange(known, 0));
  }
  if (!take_in(history, known, deadline)) return {.unfinished = true};

  const history::Round round = planner_->decide(next_request(history), plan.warning);
  for (const size_t result : round.repeated_reads)
    state_.telemetry.add(id_, {.repeated_reads = 1}, transcript().results()[result].part.tool,
                         "pointer");
  plan.batch_results = round.batch_results;
  plan.batch_tokens = round.batch_tokens;
  plan.log = log_line(round, state_.options.log_level);
  // A call of ctxlite_compact would pass for a light step.
  if (round.passes_light_step && terms_.prices.has_cache() && !history.arrival_only &&
      state_.options.extra_tools.empty())
    plan.light_step_ms = terms_.prices.cache_lifetime.count();
  // A caller that leaves its folds to the ledger keeps no views, and so no receipts.
  std::vector<Replacement> arrivals =
      std::exchange(plan.replacements, replacements(history, plan.replayed_results == 0));
  planned_results_ = transcript().results().size();
  changed_message_.reset();
  sent_before_.reset();

  counted.folded_results = round.changes.size();
  counted.rewritten_tokens = round.rewritten_tokens;
  counted.terms = terms_;
  counted.definition_tokens = state_.description.definition_tokens;
  counted.batches_allowed = allows_edits(terms_, state_.options) && state_.options.history.batches;
  counted.largest_context =
      std::min(terms_.context_limit > 0 ? terms_.context_limit : kLargestWindow,
               hosts::find_host(state_.setup.host).summarises_at);
  // A stored view counts as a replacement of the text behind it.
  for (const Result& result : transcript().results() | std::views::reverse) {
    if (!history.arrival_only || result.message < history.kept) break;
    Part& part = counted.history.messages[result.message - history.kept].parts[result.position];
    if (part.stored) part.text = result.part.text;
  }
  compactor_.complete(plan);
  counted.plan = plan;
  if (std::string notice = state_.telemetry.requested(std::move(counted)); plan.notice.empty())
    plan.notice = std::move(notice);
  add_arrivals(std::move(arrivals), plan.replacements);
  return plan;
}

}  // namespace ctxfold::engine
