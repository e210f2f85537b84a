#pragma once

#include "history/call.h"

namespace ctxfold::history {

// Adds the files that `call.command` prints or changes.
void add_shell_effects(Call& call);

}  // namespace ctxfold::history
