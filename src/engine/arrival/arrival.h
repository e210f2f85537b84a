// What becomes of an output as it arrives. Calls may come from any thread.
#pragma once

#include <chrono>

#include "engine/state.h"

namespace ctxfold::engine {

// Takes one output from policy through protection and the pipeline to the store.
Folded fold_output(State& state, const ToolOutput& output);
// For a text that stays in the request, so that its fold is not counted as a saving.
Folded fold_uncounted(State& state, const ToolOutput& output);
// Whether a result of this call would stay as it is, whatever its size.
bool protects(const State& state, const ToolCall& call);

// Puts a view in place of each result that has yet to be folded, and lists those as replacements.
Plan fold_arrivals(State& state, History& history, std::chrono::steady_clock::time_point deadline);

}  // namespace ctxfold::engine
