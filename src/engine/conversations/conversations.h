#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "engine/conversations/conversation.h"
#include "engine/conversations/registry.h"

namespace ctxfold::engine {

// The conversations in use, each behind a lock of its own. One that is dropped to bound memory is
// rebuilt from the ledger.
class Conversations {
 public:
  explicit Conversations(const Surroundings& surroundings);

  Plan plan(History history);
  // Does nothing unless a request of this conversation has been planned lately.
  void visit(const std::string& id, const std::function<void(Conversation&)>& visitor);
  void forget(const std::string& id);
  Registry& registry() { return registry_; }

  // These two pass over a conversation that another thread is using.
  void flush();
  // For the conversation that was planned last. False once there is no more to do.
  bool work_ahead();

 private:
  struct Slot;
  using Slots = std::list<std::shared_ptr<Slot>>;

  Slots::iterator find(const std::string& id);
  std::shared_ptr<Slot> bring_to_front(const std::string& id);
  void drop_least_recent();

  const Surroundings around_;
  const history::Settings settings_;
  Registry registry_;
  std::mutex mutex_;  // for the members below
  Slots recent_;      // the latest first
  size_t most_kept_;
  std::deque<std::string> dropped_;  // the latest to go for want of room
};

}  // namespace ctxfold::engine
