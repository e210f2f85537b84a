#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engine/conversations/ledger.h"
#include "engine/conversations/surroundings.h"
#include "history/planner.h"

namespace ctxfold::engine {

// Keeps one conversation's planner in step with the host and with the ledger.
class Conversation {
 public:
  Conversation(std::string id, const Surroundings& surroundings, const history::Settings& settings)
      : id_(std::move(id)),
        around_(surroundings),
        settings_(settings),
        ledger_(id_, around_.store) {}

  // `chosen_parts` are the ids of parts to fold on request. If this throws, the object is spent.
  Plan plan(History history, const std::set<std::string>& chosen_parts);

  // Stores an original again from the host's text. False if the history has no such text.
  bool store_again(const std::string& hash);
  // Records a request in which nothing was decided. No reply has to wait for that.
  void flush();
  bool work_ahead() { return planner_ && planner_->work_ahead(); }

  const std::string& id() const { return id_; }
  size_t size() const { return planner_ ? transcript().messages().size() : 0; }
  size_t bytes() const { return planner_ ? transcript().bytes() : 0; }
  const history::Transcript& transcript() const { return planner_->transcript(); }

 private:
  Plan plan_history(History history, const std::set<std::string>& chosen_parts);
  void synchronise(History& history, history::Moment& moment, std::set<size_t>& changed);
  void append(Message message, std::set<size_t>& changed);
  void keep_hashes_alive(size_t first_result, std::set<size_t>& changed);
  void put(store::Store& store, const history::Result& result, std::string_view reason) const;
  history::Round decide(const history::Moment& moment, Plan& plan);

  std::string id_;
  const Surroundings& around_;
  const history::Settings& settings_;
  Ledger ledger_;
  std::unique_ptr<history::Planner> planner_;
  std::optional<LedgerEntry>
      latest_;  // under the chain's present value, once a request has ended there
  bool unrecorded_ = false;
  bool touch_due_ = false;
  int64_t next_renewal_ = 0;
  bool saw_cache_hits_ = false;
};

// The id by which ctxlite's tools and registry know a result.
inline const std::string& part_id(const Part& part) {
  return part.id.empty() ? part.call_id : part.id;
}

}  // namespace ctxfold::engine
