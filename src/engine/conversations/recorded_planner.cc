#include "engine/conversations/recorded_planner.h"

#include <algorithm>

#include "calls/call.h"
#include "config/policy.h"
#include "engine/state.h"
#include "platform/clock.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

using history::Result, history::View;

constexpr std::string_view kStoredAgain = "stored again from the host's text";

bool host_has_original(const Result& result) {
  return result.arrival_hash.empty() && result.view.kind != View::Kind::kOriginal &&
         history::names_original(result.view.hash, result, result.view.first_number);
}

store::Entry entry_for(const config::Options& options, const Result& result,
                       std::string_view reason) {
  store::Entry entry{.hash = result.view.hash,
                     .tool = result.part.tool,
                     .strategy = std::string(result.view.strategy()),
                     .reason = std::string(reason),
                     .tokens_before = result.tokens,
                     .tokens_after = result.sent_tokens,
                     .first_number = result.view.first_number,
                     .view = result.view.text};
  apply_rule(*policy_for(options, entry.tool, result.call).rule, result.call, entry);
  return entry;
}

int64_t renewal_interval_ms(const config::Options& options) {
  config::Duration shortest_ttl = options.storage.ttl;
  for (const config::Rule& rule : options.rules)
    shortest_ttl = std::min(shortest_ttl, rule.ttl.value_or(shortest_ttl));
  return std::min<int64_t>(shortest_ttl.count() / 10, 10 * 60 * 1000);
}

// A host may trim the end of what it stores, and add lines of its own.
bool is_given_as(const Result& result, const Part& given) {
  if (given.call_id != result.part.call_id || given.cleared != result.part.cleared) return false;
  if (!given.stored) return given.text == result.part.text;
  std::string_view rest = given.text;
  return text::consume(rest, text::trim_right(result.sent())) &&
         (rest.empty() || text::is_space(rest[0]));
}

LedgerEntry extended(std::optional<LedgerEntry> earlier, size_t messages,
                     const std::vector<history::Change>& changes) {
  LedgerEntry entry = std::move(earlier).value_or(LedgerEntry());
  entry.messages = std::max(entry.messages, messages);
  entry.changes.insert(entry.changes.end(), changes.begin(), changes.end());
  return entry;
}

}  // namespace

RecordedPlanner::RecordedPlanner(const std::string& conversation, State& state)
    : conversation_(conversation),
      state_(state),
      ledger_(conversation, state.store),
      planner_(
          state.options.history, state.setup.worktree,
          [this](const Part& part, const calls::Call& call) {
            const config::Policy policy = policy_for(state_.options, part.tool, call);
            // The ledger would keep a view's text for longer than the rule allows.
            const config::Storage& storage = state_.options.storage;
            const bool is_brief =
                policy.rule->ttl && (storage.follows_transcripts || policy.rule->ttl < storage.ttl);
            return (policy.chosen && policy.rule->preserve) || is_brief ||
                   (!state_.setup.guards_writes && calls::may_show_file(call, part.text));
          },
          [this](const Part& part) { return ledger_.original_behind(part.call_id, part.text); }) {}

// Changes under one chain value are only ever added to.
bool RecordedPlanner::is_ahead(const std::optional<LedgerEntry>& stored) const {
  return stored && (!latest_ || stored->changes.size() > latest_->changes.size() ||
                    stored->messages > latest_->messages);
}

void RecordedPlanner::take_up(LedgerEntry stored) {
  planner_.replay(stored.changes);
  for (const history::Change& change : stored.changes) changed_.insert(change.result);
  latest_ = std::move(stored);
  unrecorded_ = false;
}

void RecordedPlanner::catch_up() {
  if (!latest_) return;
  state_.store.close_if_moved();
  std::optional<LedgerEntry> stored = ledger_.read(transcript().chain());
  if (is_ahead(stored)) return take_up(std::move(*stored));
  if (!stored && !unrecorded_) {
    // The ledger was purged, evicted or deleted. One entry with every view stands in for it.
    latest_->changes.clear();
    for (const Result& result : transcript().results()) {
      if (result.view.kind != View::Kind::kOriginal)
        latest_->changes.push_back({result.index, result.view});
    }
    unrecorded_ = true;
    next_renewal_ = 0;
  }
  if (!latest_->changes.empty()) ignoring_failure([&] { flush(); });
}

// If the host has stored one of the planner's views, this puts back the text that it was made from.
std::optional<View> RecordedPlanner::restore(Part& part) {
  std::optional<std::string> text =
      part.stored ? ledger_.planned_from(part.call_id, part.text) : std::nullopt;
  if (!text) return std::nullopt;
  View view{.kind = text->empty() ? View::Kind::kSparse : View::Kind::kPointers,
            .hash = std::string(marked_hash(part.text))};
  if (text->empty()) {
    // The ledger vouches for the view, so the original may be another conversation's.
    Lookup lookup = state_.store.read(&Store::get, std::nullopt, view.hash);
    if (lookup.status != Lookup::Status::kFound) return std::nullopt;
    text = std::move(lookup.original);
  }
  view.text = std::exchange(part.text, std::move(*text));
  return view;
}

void RecordedPlanner::append(Message message) {
  const size_t first = transcript().results().size();
  std::vector<std::optional<View>> stored;
  for (Part& part : message.parts) {
    if (part.type == Part::Type::kTool) stored.push_back(restore(part));
  }
  planner_.append(std::move(message));
  for (size_t i = 0; i < stored.size(); ++i)
    planner_.set_stored_view(first + i, std::move(stored[i]));
  if (!stored.empty()) chain_has_grown();
}

bool RecordedPlanner::amend(size_t index, Message& given) {
  const auto& results = transcript().results();
  const auto known = std::ranges::equal_range(results, index, {}, &Result::message);
  auto next = static_cast<size_t>(known.begin() - results.begin());
  const size_t end = next + known.size();
  for (size_t position = 0; position < given.parts.size(); ++position) {
    Part& part = given.parts[position];
    if (part.type != Part::Type::kTool) continue;
    if (next < end) {
      if (!is_given_as(results[next], part)) return false;
      planner_.set_position(next, position);
    } else {
      if (index + 1 < size()) return false;
      std::optional<View> view = restore(part);
      planner_.extend(std::move(part), position);
      planner_.set_stored_view(next, std::move(view));
      chain_has_grown();
    }
    ++next;
  }
  return next >= end;
}

void RecordedPlanner::chain_has_grown() {
  // Changes that could not be written go along, so that a later entry makes up for them.
  std::vector<history::Change> owed =
      unrecorded_ ? std::move(latest_->changes) : std::vector<history::Change>();
  latest_.reset();
  unrecorded_ = false;
  if (std::optional<LedgerEntry> stored = ledger_.read(transcript().chain())) {
    take_up(std::move(*stored));
  } else if (!owed.empty()) {
    latest_ = {0, std::move(owed)};
    unrecorded_ = true;
  }
}

void RecordedPlanner::add_to_latest(const std::vector<history::Change>& changes) {
  latest_ = extended(std::move(latest_), size(), changes);
  for (const history::Change& change : changes) changed_.insert(change.result);
}

void RecordedPlanner::match(const SentRequest& sent) {
  if (transcript().results().empty()) return;
  std::vector<history::Change> changes = changes_to_match(transcript(), sent);
  const auto is_in_latest = [&](const history::Change& change) {
    return std::ranges::count(latest_->changes, change.result, &history::Change::result) > 0;
  };
  // Either a later request explains all that differs, or `sent` holds: a mix could dangle.
  if (latest_ && latest_->messages > size() && std::ranges::all_of(changes, is_in_latest))
    changes.clear();
  if (changes.empty() && latest_ && latest_->messages >= size()) return;
  planner_.replay(changes);
  add_to_latest(changes);
  unrecorded_ = true;
  next_renewal_ = 0;
  ignoring_failure([&] { flush(); });
}

// False if another engine has decided first.
bool RecordedPlanner::commit(const LedgerEntry& entry,
                             const std::function<void()>& store_originals) {
  bool is_first = true;
  state_.store.atomically([&] {
    is_first = !is_ahead(ledger_.read(transcript().chain()));
    if (!is_first) return;
    store_originals();
    ledger_.write(transcript().chain(), entry);
  });
  return is_first;
}

// For a result whose view has just changed.
void RecordedPlanner::put_original(const Result& result, std::string_view reason,
                                   bool host_stores_view) {
  if (result.view.kind == View::Kind::kOriginal) return;
  store::Entry entry = entry_for(state_.options, result, reason);
  entry.host_has_copy = !host_stores_view;
  if (result.arrived_folded()) return state_.store.write(&Store::set_last_view, entry);
  state_.store.write(&Store::put_text, conversation_, entry, result.part.text);
}

// In a full store it is recovered when it is asked for.
void RecordedPlanner::store_again(const Result& result) {
  ignoring_failure([&] { put_original(result, kStoredAgain, result.part.stored); });
}

std::optional<Lookup> RecordedPlanner::recover_original(const std::string& hash) {
  for (const Result& result : transcript().results()) {
    if (result.view.hash != hash || !host_has_original(result)) continue;
    store_again(result);
    return Lookup{Lookup::Status::kFound, entry_for(state_.options, result, kStoredAgain),
                  result.part.text};
  }
  return std::nullopt;
}

// Holds the originals of new results, and those of all results every few minutes. `of_family` is
// for a host whose history has markers that the transcript lacks.
void RecordedPlanner::hold_originals(bool of_family) {
  const auto& results = transcript().results();
  const int64_t now = platform::system_time();
  const bool renews = now >= next_renewal_ && !results.empty();
  if (renews) next_renewal_ = now + renewal_interval_ms(state_.options);
  const size_t first_new = std::exchange(held_results_, results.size());
  try {
    for (size_t i = renews ? 0 : first_new; i < results.size(); ++i) {
      const Result& result = results[i];
      if (result.part.cleared || result.hash().empty()) continue;
      if (!state_.store.write(&Store::hold, conversation_, result.hash()) &&
          host_has_original(result))
        store_again(result);
    }
    if (!renews) return;
    state_.store.write(&Store::touch, conversation_);
    if (of_family) state_.store.write(&Store::renew_family, conversation_);
  } catch (const Error&) {
    next_renewal_ = 0;
  }
}

history::Round RecordedPlanner::decide(history::NextRequest request, std::string& warning) {
  const bool host_stores_views = request.first_in_doubt != SIZE_MAX;
  hold_originals(host_stores_views);
  const bool decided = latest_ && latest_->messages >= size();
  if (latest_ && latest_->messages > 0) request.first_unsent = SIZE_MAX;
  history::Round round = planner_.decide(request, decided);
  if (transcript().results().empty() || (decided && round.changes.empty())) return round;
  const auto store_originals = [&] {
    for (const history::Change& change : round.changes) {
      const Result& result = transcript().results()[change.result];
      put_original(result, change.reason, host_stores_views);
      if (host_stores_views && !result.view.hash.empty()) ledger_.record_planned(result);
    }
  };
  bool committed = false;
  try {
    committed =
        !round.changes.empty() && commit(extended(latest_, size(), round.changes), store_originals);
    if (!committed && !round.changes.empty()) {
      planner_.undo();
      take_up(ledger_.read(transcript().chain()).value_or(LedgerEntry()));
      return {};
    }
  } catch (const Error& error) {
    warning = error.what();
    round = planner_.undo();
  }
  add_to_latest(round.changes);
  unrecorded_ = !committed;
  return round;
}

void RecordedPlanner::flush() {
  if (unrecorded_) commit(*latest_, [] {});
  unrecorded_ = false;
}

}  // namespace ctxfold::engine
