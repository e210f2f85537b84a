// Reads a request of the made-up agent as a model would: by its words alone.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/conversation.h"

namespace ctxfold::testing {

using NumberedLines = std::map<size_t, std::string>;

// The lines of a file that a read or a `cat` shows. One without a number follows the one before it.
NumberedLines lines_shown(std::string_view result, bool is_numbered = true);

// The lines of the read or `cat` at `index`, with its pointers followed. Throws std::runtime_error
// if a pointer leads to no place or to several.
NumberedLines follow_pointers(const std::vector<const Part*>& results,
                              const std::vector<std::string>& sent, size_t index);

}  // namespace ctxfold::testing
