#pragma once

#include <string_view>

namespace ctxfold::engine {

// A failure short enough to read whole.
bool is_short_error(std::string_view text, bool failed);

}  // namespace ctxfold::engine
