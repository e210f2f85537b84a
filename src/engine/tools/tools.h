// The tools that a model calls, defined once for every host.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "text/json.h"

namespace ctxfold::engine {

struct State;

std::vector<ToolDefinition> tool_definitions(const config::Options& options);

std::string call_tool(State& state, std::string_view name, std::string_view arguments,
                      const std::string& conversation);

// headroom_stats, ctxlite_dump and ctxlite_compact.
std::string report_stats(State& state, text::Fields& arguments, const std::string& id);
std::string dump_history(State& state, text::Fields& arguments, const std::string& id);
std::string compact_history(State& state, text::Fields& arguments, const std::string& id);

}  // namespace ctxfold::engine
