#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "engine/compaction/compactor.h"
#include "engine/conversations/recorded_planner.h"
#include "models/terms.h"
#include "text/lru.h"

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
  history::Planner& planner() { return planner_->planner(); }
  std::optional<Lookup> recover_original(const std::string& hash) {
    return planner_->recover_original(hash);
  }

  const std::string& id() const { return id_; }
  size_t size() const { return transcript().messages().size(); }
  const history::Transcript& transcript() const { return planner_->transcript(); }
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

// The conversations in use, each behind a lock of its own. One that is dropped to bound memory is
// rebuilt from the host's messages and the ledger.
class Conversations {
 public:
  explicit Conversations(State& state) : state_(state) {}

  Plan plan(History history);
  // Does nothing, and returns false, unless a request of this conversation has been planned lately.
  bool visit(const std::string& id, const std::function<void(Conversation&)>& visitor);
  void forget(const std::string& id);

  // These two pass over a conversation that another thread is using.
  void flush();
  // For the conversation that was planned last. False once there is no more to do.
  bool work_ahead();

 private:
  struct Slot;
  static constexpr size_t kMostKept = 256;

  void drop_least_recent();

  State& state_;
  std::mutex mutex_;  // for the members below
  text::Lru<std::shared_ptr<Slot>> slots_{SIZE_MAX};
  // Room for one more is made whenever a dropped conversation comes back, so that however many take
  // turns, each costs what it costs alone.
  size_t room_ = 16;
  text::Lru<bool> dropped_{kMostKept};
};

// The parts that ctxlite_compact was asked to fold, in the file where ctxlite keeps them. A missing
// or damaged file holds none, and an entry lapses after 30 days.
class Registry {
 public:
  // With an empty path, the list lasts as long as this object.
  explicit Registry(std::filesystem::path path) : path_(std::move(path)) {}

  std::set<std::string> parts_of(const std::string& conversation);
  // Throws Error if the file cannot be written.
  void add(const std::string& conversation, std::set<std::string> parts);

 private:
  struct Entry {
    std::set<std::string> parts;
    int64_t compacted_at = 0;
  };

  void reload_if_changed();

  std::mutex mutex_;
  std::filesystem::path path_;
  std::filesystem::file_time_type loaded_ = std::filesystem::file_time_type::min();
  std::map<std::string, Entry> entries_;
};

}  // namespace ctxfold::engine
