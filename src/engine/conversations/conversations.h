#pragma once

#include <list>
#include <memory>
#include <string>

#include "engine/conversations/conversation.h"
#include "engine/conversations/registry.h"

namespace ctxfold::engine {

// The conversations in use. One that is dropped to bound memory is rebuilt from the ledger.
class Conversations {
 public:
  Conversations(const Setup& setup, const config::Options& options, StoreHandle& store,
                Telemetry& telemetry);

  Plan plan(History history);
  // Null unless a request of this conversation has been planned lately.
  const Conversation* find(const std::string& id) const;
  Registry& registry() { return registry_; }

  bool store_again(const std::string& id, const std::string& hash);
  void forget(const std::string& id);
  void flush();
  // For the conversation that was planned last. False once there is no more to do.
  bool work_ahead() { return !recent_.empty() && recent_.front().work_ahead(); }

 private:
  void drop_least_recent();

  Surroundings around_;
  Registry registry_;
  std::list<Conversation> recent_;  // the latest first
};

}  // namespace ctxfold::engine
