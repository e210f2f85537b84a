#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::fold {

// The page as the parser gets it: without comments, scripts, styles, drawings, menus of options and
// the values of attributes that nothing reads, but with every line break, so that line numbers
// hold. Empty for a page whose nesting or number of attributes would take the parser quadratic
// time.
std::optional<std::string> screen_html(std::string_view page);

// Whether `text` starts with `start`, which is in lower case, in any case.
bool starts_without_case(std::string_view text, std::string_view start);

}  // namespace ctxfold::fold
