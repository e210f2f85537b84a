#include "engine/conversations/recorded_planner.h"

#include <algorithm>

#include "engine/conversations/receipts.h"

namespace ctxfold::engine {

RecordedPlanner::RecordedPlanner(const Surroundings& around, const history::Settings& settings,
                                 Ledger& ledger, Originals& originals)
    : around_(around),
      ledger_(ledger),
      originals_(originals),
      planner_(
          settings, around.setup.worktree,
          [&options = around.options](const Part& part, const calls::Call& call) {
            const config::Policy policy = policy_for(options, part, call);
            return policy.chosen && policy.rule->preserve;
          },
          [&ledger](const Part& part) { return ledger.original_behind(part.call_id, part.text); }) {
}

// Changes under one chain value are only ever added to.
bool RecordedPlanner::is_ahead(const std::optional<LedgerEntry>& stored) const {
  return stored && (!latest_ || stored->changes.size() > known_changes() ||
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
  around_.store.close_if_moved();
  if (!unrecorded_ && ledger_.is_as_written(transcript().chain())) return;
  std::optional<LedgerEntry> stored = ledger_.read(transcript().chain());
  if (is_ahead(stored)) return take_up(std::move(*stored));
  if (!stored && !unrecorded_) {
    // The ledger was purged, evicted or deleted. One entry with every view stands in for it.
    latest_->changes.clear();
    for (const history::Result& result : transcript().results()) {
      if (result.view.kind != history::View::Kind::kOriginal)
        latest_->changes.push_back({result.index, result.view});
    }
    unrecorded_ = true;
    originals_.renew_next_time();
  }
  ignoring_failure([&] { flush(); });
}

void RecordedPlanner::append(Message message, bool may_have_grown) {
  const size_t results_before = transcript().results().size();
  planner_.append(std::move(message));
  if (transcript().results().size() == results_before) return;
  // Changes that could not be written go along, so that a later entry makes up for them.
  std::vector<history::Change> owed =
      unrecorded_ ? std::move(latest_->changes) : std::vector<history::Change>();
  for (size_t i = results_before; may_have_grown && i + 1 < transcript().results().size(); ++i) {
    if (auto stored = ledger_.read(transcript().results()[i].chain)) take_up(std::move(*stored));
  }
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
  if (!latest_) latest_.emplace();
  latest_->messages = std::max(latest_->messages, size());
  latest_->changes.insert(latest_->changes.end(), changes.begin(), changes.end());
  for (const history::Change& change : changes) changed_.insert(change.result);
}

void RecordedPlanner::match(const SentRequest& sent) {
  if (transcript().results().empty()) return;
  std::vector<history::Change> changes = changes_to_match(transcript(), sent);
  if (latest_ && latest_->messages > size()) {  // those were sent after `sent`
    std::erase_if(changes, [&](const history::Change& change) {
      return std::ranges::count(latest_->changes, change.result, &history::Change::result) > 0;
    });
  }
  if (changes.empty() && latest_ && latest_->messages >= size()) return;
  planner_.replay(changes);
  add_to_latest(changes);
  unrecorded_ = true;
  originals_.renew_next_time();
  ignoring_failure([&] { flush(); });
}

// False if another engine has decided first.
bool RecordedPlanner::commit(const std::vector<history::Change>& changes) {
  LedgerEntry entry = latest_.value_or(LedgerEntry());
  entry.messages = std::max(entry.messages, size());
  entry.changes.insert(entry.changes.end(), changes.begin(), changes.end());
  bool is_first = true;
  around_.store.write([&](store::Store& store) {
    store.atomically([&] {
      is_first = !is_ahead(ledger_.read(transcript().chain()));
      if (!is_first) return;
      for (const history::Change& change : changes)
        originals_.put(store, transcript().results()[change.result], change.reason);
      ledger_.write(transcript().chain(), entry);
    });
  });
  return is_first;
}

history::Round RecordedPlanner::decide(history::Moment moment, std::string& warning) {
  const bool decided = latest_ && latest_->messages >= size();
  moment.last_step_is_unsent = moment.last_step_is_unsent && (!latest_ || latest_->messages == 0);
  history::Round round = planner_.decide(moment, decided);
  if (transcript().results().empty() || (decided && round.changes.empty())) return round;
  bool committed = false;
  try {
    committed = !round.changes.empty() && commit(round.changes);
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
  if (!unrecorded_) return;
  around_.store.write([&](store::Store& store) {
    store.atomically([&] {
      if (!is_ahead(ledger_.read(transcript().chain())))
        ledger_.write(transcript().chain(), *latest_);
    });
  });
  unrecorded_ = false;
}

}  // namespace ctxfold::engine
