// The lossless fold of tables drawn with pipes.
#pragma once

#include <span>
#include <string_view>

#include "fold/draft.h"
#include "fold/table/grid.h"

namespace ctxfold::fold {

// A table keeps its padding where that has a meaning: where a cell holds a pipe of its own, or
// where indentation nests the rows.
Draft without_padding(const Document& document, std::span<const Grid> grids);

// Whether the rendered draft has every cell in its place.
bool has_same_cells(const Document& document, std::span<const Grid> grids, std::string_view view);

}  // namespace ctxfold::fold
