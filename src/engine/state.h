// An engine's parts, and the operations that work on several of them.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "engine/conversations/conversations.h"
#include "engine/store_handle.h"
#include "engine/telemetry/telemetry.h"
#include "fold/pipeline.h"
#include "models/terms.h"
#include "text/json.h"

namespace ctxfold::engine {

// Each part has its own lock, taken in the order conversation, telemetry, store.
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

// Takes one output from policy through protection and the pipeline to the store, on any thread.
Folded fold_output(State& state, const ToolOutput& output);
// For a text that stays in the request, so that its fold is not counted as a saving.
Folded fold_uncounted(State& state, const ToolOutput& output);
// Whether a result of this call would stay as it is, whatever its size.
bool protects(const State& state, const ToolCall& call);

// Puts a view in place of each result that has yet to be folded, and lists those as replacements.
Plan fold_arrivals(State& state, History& history, std::chrono::steady_clock::time_point deadline);

// The tools that a model calls, defined once for every host.
std::vector<ToolDefinition> tool_definitions(const config::Options& options);

std::string call_tool(State& state, std::string_view name, std::string_view arguments,
                      const std::string& conversation);

// headroom_stats, ctxlite_dump and ctxlite_compact.
std::string report_stats(State& state, text::Fields& arguments, const std::string& id);
std::string dump_history(State& state, text::Fields& arguments, const std::string& id);
std::string compact_history(State& state, text::Fields& arguments, const std::string& id);

}  // namespace ctxfold::engine
