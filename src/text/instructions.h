#pragma once

#include <string_view>

namespace ctxfold::text {

// Where the instructions that a host appended to a result start; the text's size if there are none.
size_t find_appended_instructions(std::string_view text);

}  // namespace ctxfold::text
