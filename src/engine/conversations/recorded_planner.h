#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "engine/conversations/ledger.h"
#include "history/planner.h"

namespace ctxfold::engine {

struct State;

// A planner whose views are those of the ledger: it replays what any engine has decided, and a new
// decision counts only once it is committed. It keeps an original in the store for every marker.
class RecordedPlanner {
 public:
  RecordedPlanner(const std::string& conversation, State& state);

  // Takes up what another engine has decided at the present end since this one last looked.
  void catch_up();
  void append(Message message);
  // For a host that stores results: whether `given` has the results of the message at `index`. The
  // last message may have gained some, which are then moved out of `given`.
  bool amend(size_t index, Message& given);
  // Makes the views those of a request that ended here.
  void match(const SentRequest& sent);

  // Sets `warning` if the store failed, and then decides nothing new.
  history::Round decide(history::NextRequest request, std::string& warning);
  // Records a request in which nothing was decided, which matters only while it is the last.
  void flush();

  // Finds it in the host's text, whatever became of the store.
  std::optional<Lookup> recover_original(const std::string& hash);

  // The results whose views have changed since the last call.
  std::set<size_t> take_changed() { return std::exchange(changed_, {}); }
  history::Planner& planner() { return planner_; }
  const history::Transcript& transcript() const { return planner_.transcript(); }

 private:
  size_t size() const { return transcript().messages().size(); }
  bool is_ahead(const std::optional<LedgerEntry>& stored) const;
  void take_up(LedgerEntry stored);
  std::optional<history::View> restore(Part& part);
  void chain_has_grown();
  void add_to_latest(const std::vector<history::Change>& changes);
  bool commit(const LedgerEntry& entry, const std::function<void()>& store_originals);
  void put_original(const history::Result& result, std::string_view reason, bool host_stores_view);
  void store_again(const history::Result& result);
  void hold_originals(bool of_family);

  const std::string& conversation_;
  State& state_;
  Ledger ledger_;
  history::Planner planner_;
  std::optional<LedgerEntry> latest_;  // at the present end, once a request has ended there
  bool unrecorded_ = false;            // the store lacks some of `latest_`
  std::set<size_t> changed_;
  size_t held_results_ = 0;
  int64_t next_renewal_ = 0;  // of the holds on all originals
};

}  // namespace ctxfold::engine
