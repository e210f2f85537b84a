#pragma once

#include <string_view>

#include "calls/call.h"

namespace ctxfold::calls {

// Adds the files that a patch changes and the text that it writes. Reads the "*** Begin Patch"
// format of apply_patch, and unified diffs.
void add_patch_effects(Call& call, std::string_view patch, std::string_view directory);

}  // namespace ctxfold::calls
