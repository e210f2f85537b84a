// Finds the rows and cells of tables: delimited, drawn with pipes, or aligned with spaces.
#pragma once

#include <string_view>
#include <vector>

#include "fold/document.h"

namespace ctxfold::fold {

using Cells = std::vector<std::string_view>;

struct Grid {
  enum class Format { kDelimited, kPiped, kAligned };
  Format format;
  char separator;
  size_t header;                      // its line
  std::vector<text::LineRange> rows;  // a quoted cell may span lines
  bool bordered = false;              // rows drawn with pipes start with one
};

// The tables of a document that is mostly tables; none for any other. A row that follows a
// break, or that names the columns where others have numbers, starts another table.
std::vector<Grid> find_grids(const Document& document);

// Replaces `cells` with those of a row, without their padding. Quotes stay.
void split_cells(const Grid& grid, std::string_view row, Cells& cells);

// The line under a header, such as "|---|:-:|" or "-----+---".
bool is_rule(std::string_view line);

}  // namespace ctxfold::fold
