#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::text {

// What a terminal would leave of `text`: no escape sequences, overdrawn progress frames or CRs at
// line ends. Every line keeps its number. Empty if there is nothing to resolve.
std::optional<std::string> resolve_terminal(std::string_view text);

}  // namespace ctxfold::text
