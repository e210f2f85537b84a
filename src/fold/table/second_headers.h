#pragma once

#include <vector>

#include "fold/table/grid.h"

namespace ctxfold::fold {

// One grid for each of the tables that were read as one, since their rows have as many cells.
std::vector<Grid> split_at_headers(const Document& document, const Grid& grid);

}  // namespace ctxfold::fold
