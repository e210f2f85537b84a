#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "engine/conversations/conversation.h"
#include "text/lru.h"

namespace ctxfold::engine {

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
