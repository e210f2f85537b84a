#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engine/conversations/ledger.h"
#include "engine/conversations/originals.h"
#include "history/planner.h"

namespace ctxfold::engine {

// A planner whose views are those of the ledger: it replays what any engine has decided, and a new
// decision counts only once it is committed.
class RecordedPlanner {
 public:
  RecordedPlanner(const Surroundings& around, const history::Settings& settings, Ledger& ledger,
                  Originals& originals);

  // Takes up what another engine has decided at the present end since this one last looked.
  void catch_up();
  // With `may_have_grown`, the message may have been planned after each of its results.
  void append(Message message, bool may_have_grown);
  // Makes the views those of a request that ended here.
  void match(const SentRequest& sent);

  // Sets `warning` if the store failed, and then decides nothing new.
  history::Round decide(history::Moment moment, std::string& warning);
  // Records a request in which nothing was decided. No reply has to wait for that.
  void flush();

  // The results whose views have changed since the last call.
  std::set<size_t> take_changed() { return std::exchange(changed_, {}); }
  history::Planner& planner() { return planner_; }
  const history::Transcript& transcript() const { return planner_.transcript(); }

 private:
  size_t size() const { return transcript().messages().size(); }
  size_t known_changes() const { return latest_ ? latest_->changes.size() : 0; }
  bool is_ahead(const std::optional<LedgerEntry>& stored) const;
  void take_up(LedgerEntry stored);
  void add_to_latest(const std::vector<history::Change>& changes);
  bool commit(const std::vector<history::Change>& changes);

  const Surroundings& around_;
  Ledger& ledger_;
  Originals& originals_;
  history::Planner planner_;
  std::optional<LedgerEntry> latest_;  // at the present end, once a request has ended there
  bool unrecorded_ = false;            // the store lacks some of `latest_`
  std::set<size_t> changed_;
};

}  // namespace ctxfold::engine
