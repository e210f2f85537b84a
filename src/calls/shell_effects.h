#pragma once

#include "calls/call.h"

namespace ctxfold::calls {

// Adds the files that `call.command` prints or changes.
void add_shell_effects(Call& call, const Outcome& outcome = {});

}  // namespace ctxfold::calls
