#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::text {

// The line view of a long JSON value written on one line: the same bytes, with line breaks between
// the members of each large array or object. Gaps and retrieval both count these lines, so stored
// views depend on this layout and it must not change. Empty for any other text.
std::optional<std::string> json_line_view(std::string_view text);

}  // namespace ctxfold::text
