// Which tool a name stands for. Every host's tools are known in any conversation, since a caller
// of the API may bring any of them.
#pragma once

#include <string_view>

#include "hosts/host.h"

namespace ctxfold::calls {

using hosts::Action, hosts::LineNumbers, hosts::Tool;

// The first row that fits, or null for a tool that is not listed. `path_argument` is the name of
// the argument that gave a path, if one did.
const Tool* find_tool(std::string_view name, std::string_view path_argument = {},
                      std::string_view output = {});

// What a tool does, as far as its name alone says.
Action action_of(std::string_view name);

// ctxfold's own tools, under whatever prefix a host gives them.
bool is_own_tool(std::string_view name);

}  // namespace ctxfold::calls
