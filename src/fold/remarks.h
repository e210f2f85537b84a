#pragma once

#include <cstddef>
#include <vector>

#include "fold/document.h"

namespace ctxfold::fold {

// The lines in which the host speaks: of a cut, a timeout or an exit status. No view hides them.
std::vector<size_t> find_host_remarks(const Document& document);

}  // namespace ctxfold::fold
