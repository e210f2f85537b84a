#pragma once

#include <string>
#include <vector>

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "engine/conversations/conversations.h"
#include "engine/store_handle.h"
#include "engine/telemetry/telemetry.h"
#include "fold/pipeline.h"
#include "models/terms.h"

namespace ctxfold::engine {

// An engine's parts. Each has its own lock, taken in the order conversation, telemetry, store.
struct State {
  explicit State(const Setup& setup);
  static State& of(Engine& engine) { return *engine.state_; }

  // With the user's `models` option applied. A model without an id is the one that wrote last.
  models::Terms terms_of(Model model, const models::Observed& observed) const;

  Retrieved retrieve(const Retrieval& retrieval);

  const Setup setup;
  const config::Options options;
  const std::vector<ToolDefinition> tools;
  const Description description;
  StoreHandle store{options.storage};
  Telemetry telemetry{store, setup.host};
  fold::Pipeline pipeline;
  Registry registry{options.history.registry_path};
  Conversations conversations{*this};
};

// A hash in lower case, without what a model or a user copied from around it. Throws Error for
// anything else.
std::string checked_hash(std::string_view given);

// Adapters keep each conversation's last request in a file, as docs/store-format.md describes.
// These erase the files that quote what is purged, or has expired. They throw Error if they cannot.
void erase_sent_records(const State& state, const Purge& purge);
void expire_sent_records(State& state);

}  // namespace ctxfold::engine
