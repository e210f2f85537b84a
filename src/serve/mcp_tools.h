// The engine's tools in MCP's shapes, which are the same in every revision.
#pragma once

#include <boost/json/value.hpp>
#include <string_view>

#include "ctxfold/ctxfold.h"

namespace ctxfold::serve {

boost::json::array list_mcp_tools(const Engine& engine);
// A failure is a result with `isError`.
boost::json::object call_mcp_tool(Engine& engine, std::string_view name,
                                  const boost::json::value& arguments);

}  // namespace ctxfold::serve
