#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engine/conversations/deadline.h"
#include "engine/conversations/recorded_planner.h"
#include "models/terms.h"

namespace ctxfold::engine {

// Keeps one conversation's planner in step with the host.
class Conversation {
 public:
  Conversation(std::string id, const Surroundings& around, const history::Settings& settings)
      : id_(std::move(id)),
        around_(around),
        settings_(settings),
        ledger_(id_, around.store),
        originals_(id_, around) {}

  // `chosen_parts` are the ids of parts to fold on request. If this throws, the object is spent.
  Plan plan(History history, const std::set<std::string>& chosen_parts);

  void flush() {
    if (planner_) planner_->flush();
  }
  bool work_ahead() { return planner_ && planner_->planner().work_ahead(); }

  const std::string& id() const { return id_; }
  size_t size() const { return planner_ ? transcript().messages().size() : 0; }
  size_t bytes() const { return planner_ ? transcript().bytes() : 0; }

  // These need a size above 0.
  const history::Transcript& transcript() const { return planner_->transcript(); }
  const history::Liveness& liveness() const { return planner_->planner().liveness(); }
  const models::Terms& terms() const { return terms_; }
  std::optional<Lookup> recover(const std::string& hash) {
    return originals_.recover(transcript(), hash);
  }

 private:
  void start_over(History& history, size_t kept);
  bool follow(History& history, const Deadline& deadline);
  history::Moment moment_of(const History& history, const std::set<std::string>& chosen_parts);
  std::vector<Replacement> replacements(const History& history, bool with_receipts);
  void record_pointers(const history::Round& round);
  Plan plan_history(History history, const std::set<std::string>& chosen_parts,
                    const Deadline& deadline, bool with_receipts);

  std::string id_;
  const Surroundings& around_;
  const history::Settings& settings_;
  Ledger ledger_;
  Originals originals_;
  std::unique_ptr<RecordedPlanner> planner_;
  models::Observed observed_;
  models::Terms terms_;

  // What has happened since the last finished plan, which may be several calls ago.
  struct News {
    bool started_over = false;
    std::optional<size_t> changed_message;
    size_t first_result = 0;
    std::optional<SentRequest> sent_before;  // by this engine, before the host changed a message
  };
  News news_;
};

// The id by which ctxlite's tools and registry know a result.
inline const std::string& part_id(const Part& part) {
  return part.id.empty() ? part.call_id : part.id;
}

}  // namespace ctxfold::engine
