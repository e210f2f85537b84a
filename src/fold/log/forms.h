// The forms in which runners and compilers print. Each test takes a line's message, trimmed.
#pragma once

#include <string_view>

#include "fold/log/line_kind.h"

namespace ctxfold::fold {

LineKind kind_of(std::string_view text);

// "a.c:3:5: ", "a.py:3: ", "a.ts(3,5): ", "a.ts:3:5 - " or "A.java:[3,5] ".
bool starts_with_location(std::string_view text);
bool is_progress(std::string_view text);
bool is_frame(std::string_view text);

}  // namespace ctxfold::fold
