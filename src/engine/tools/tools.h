// The tools that a model calls, defined once for every host.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "ctxfold/ctxfold.h"

namespace ctxfold::engine {

struct State;

std::vector<ToolDefinition> tool_definitions(const config::Options& options);

std::string call_tool(State& state, std::string_view name, std::string_view arguments,
                      const std::string& conversation);

}  // namespace ctxfold::engine
