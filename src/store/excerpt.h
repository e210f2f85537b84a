#pragma once

#include <string>
#include <string_view>

#include "ctxfold/ctxfold.h"
#include "store/store.h"

namespace ctxfold::store {

// The reply in any mode but "full", for an original that is not empty. With its header and notes it
// has at most `max_chars` characters.
std::string read_excerpt(std::string_view mode, const Retrieval& request, const Entry& entry,
                         std::string_view original, size_t max_chars);

}  // namespace ctxfold::store
