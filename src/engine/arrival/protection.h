// What must arrive exact, whatever the policy says.
#pragma once

#include <string_view>

#include "calls/call.h"

namespace ctxfold::engine {

enum class ReadProtection { kNone, kUnlessData, kAlways };

// An agent edits from the files that it prints, so those stay as they are unless they are data.
ReadProtection protection_of(const calls::Call& call);

// A shell command that prints a stored original, which would only fold to the same view again.
bool runs_retrieval(const calls::Call& call);

// A failure short enough to read whole.
bool is_short_error(std::string_view text, bool failed);

}  // namespace ctxfold::engine
