#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::text {

// Matches all of `text`, ignoring case. `*` is any sequence, slashes too, and `?` one character.
bool glob_matches(std::string_view pattern, std::string_view text);
bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text);

}  // namespace ctxfold::text
