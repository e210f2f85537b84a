#pragma once

#include <string_view>

#include "history/call.h"

namespace ctxfold::history {

// Adds the files that `call.command` prints or changes when it starts in `directory`.
void add_shell_effects(Call& call, std::string_view directory);

}  // namespace ctxfold::history
