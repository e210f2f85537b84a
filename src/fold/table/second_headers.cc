#include "fold/table/second_headers.h"

#include <algorithm>
#include <string_view>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

bool has_digit(std::string_view cell) { return std::ranges::any_of(cell, text::is_digit); }

// A header has no digits, where the row before or after it has some. Or it repeats a name.
bool is_another_header(const Document& document, const Grid& grid, size_t row,
                       const std::vector<std::string_view>& names) {
  const auto text_of = [&](size_t at) { return document.lines().slice(grid.rows[at]); };
  if (row + 1 == grid.rows.size() || has_digit(text_of(row))) return false;
  std::vector<std::string_view> cells;
  split_cells(grid, text_of(row), cells);
  if (std::ranges::any_of(cells, &std::string_view::empty)) return false;
  const auto is_name = [&](std::string_view cell) { return std::ranges::count(names, cell) > 0; };
  return std::ranges::any_of(cells, is_name) ||
         (has_digit(text_of(row + 1)) &&
          (row + 2 == grid.rows.size() || has_digit(text_of(row + 2))));
}

}  // namespace

std::vector<Grid> split_at_headers(const Document& document, const Grid& grid) {
  // Breaks that come more often than this are how the table is drawn.
  constexpr size_t kMostTables = 32;
  std::vector<std::string_view> names;
  split_cells(grid, document[grid.header], names);
  std::vector<Grid> grids{{grid.format, grid.separator, grid.header}};
  for (size_t row = 0; row < grid.rows.size(); ++row) {
    const text::LineRange lines = grid.rows[row];
    const bool follows_break = row > 0 && lines.begin > grid.rows[row - 1].end;
    const bool is_underlined = lines.end < document.size() && is_rule(document[lines.end]);
    const bool starts_table =
        !grids.back().rows.empty() && row + 1 < grid.rows.size() &&
        (follows_break || is_underlined || is_another_header(document, grid, row, names));
    if (!starts_table) {
      grids.back().rows.push_back(lines);
    } else if (grids.size() == kMostTables) {
      return {};
    } else {
      grids.push_back({grid.format, grid.separator, lines.begin});
    }
  }
  return grids;
}

}  // namespace ctxfold::fold
