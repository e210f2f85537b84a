#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "engine/compaction/compactor.h"
#include "engine/conversations/recorded_planner.h"
#include "models/terms.h"

namespace ctxfold::engine {

// Keeps one conversation's planner in step with the host's messages.
class Conversation {
 public:
  Conversation(std::string id, State& state)
      : id_(std::move(id)),
        state_(state),
        planner_(std::make_unique<RecordedPlanner>(id_, state)) {}

  // If this throws, the object is spent.
  Plan plan(History history);

  void flush() {
    planner_->flush();
    compactor_.flush();
  }
  bool work_ahead() { return planner_->planner().work_ahead(); }
  std::optional<Lookup> recover_original(const std::string& hash) {
    return planner_->recover_original(hash);
  }

  const std::string& id() const { return id_; }
  size_t size() const { return transcript().messages().size(); }
  const history::Transcript& transcript() const { return planner_->transcript(); }
  const history::Liveness& liveness() const { return planner_->planner().liveness(); }
  const models::Terms& terms() const { return terms_; }

 private:
  using Time = std::chrono::steady_clock::time_point;

  size_t count_known(History& history);
  void start_over(History& history, size_t unchanged);
  bool take_in(History& history, size_t first, Time deadline);
  history::NextRequest next_request(const History& history);
  std::vector<Replacement> replacements(const History& history, bool with_receipts);

  std::string id_;
  State& state_;
  Compactor compactor_{id_, state_};
  std::unique_ptr<RecordedPlanner> planner_;
  models::Observed observed_;
  models::Terms terms_;

  // These three are as of the last finished plan, which may be several calls ago.
  size_t planned_results_ = 0;              // 0 again once the planner starts over
  std::optional<size_t> changed_message_;   // by the host, since then
  std::optional<SentRequest> sent_before_;  // that change
};

// The id by which ctxlite's tools and registry know a result.
inline const std::string& part_id(const Part& part) {
  return part.id.empty() ? part.call_id : part.id;
}

}  // namespace ctxfold::engine
