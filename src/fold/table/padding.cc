#include "fold/table/padding.h"

#include <string>
#include <vector>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// The spaces between a cell's text and the pipe before it.
size_t padding_before(std::string_view row, std::string_view cell) {
  const std::string_view before = row.substr(0, static_cast<size_t>(cell.data() - row.data()));
  return before.size() - text::trim_right(before).size();
}

bool is_only_padded(const Document& document, const Grid& grid) {
  std::vector<std::string_view> cells;
  split_cells(grid, document[grid.header], cells);
  std::vector<size_t> paddings(cells.size(), SIZE_MAX);
  for (const text::LineRange row : grid.rows) {
    split_cells(grid, document[row.begin], cells);
    if (cells.size() != paddings.size()) return false;
    for (size_t i = 0; i < cells.size(); ++i) {
      // Numbers are aligned to the right.
      if (cells[i].empty() || !text::is_letter(cells[i][0])) continue;
      const size_t padding = padding_before(document[row.begin], cells[i]);
      if (paddings[i] != SIZE_MAX && paddings[i] != padding) return false;
      paddings[i] = padding;
    }
  }
  return true;
}

}  // namespace

Draft without_padding(const Document& document, std::span<const Grid> grids) {
  Draft draft;
  std::vector<std::string_view> cells;
  for (const Grid& grid : grids) {
    if (!is_only_padded(document, grid)) continue;
    draft.keep(grid.header);
    std::string text;
    for (size_t line = grid.header; line < grid.rows.back().end; ++line) {
      const bool rule = line == grid.header + 1;
      if (!rule) split_cells(grid, document[line], cells);
      for (const std::string_view cell : cells)
        text::append(text, '|', rule ? "-" : cell, cell.ends_with('\\') ? " " : "");
      text += "|\n";
    }
    draft.recode(grid.rows.back().end, std::move(text));
  }
  draft.keep(document.size());
  return draft;
}

bool has_same_cells(const Document& document, std::span<const Grid> grids, std::string_view view) {
  const text::Lines lines(view);
  if (lines.size() != document.size()) return false;
  const Grid bordered{.format = Grid::Format::kPiped, .separator = '|', .bordered = true};
  std::vector<std::string_view> before;
  std::vector<std::string_view> after;
  for (const Grid& grid : grids) {
    for (size_t line = grid.header; line < grid.rows.back().end; ++line) {
      if (line == grid.header + 1 || lines[line] == document[line]) continue;
      split_cells(grid, document[line], before);
      split_cells(bordered, lines[line], after);
      if (before != after) return false;
    }
  }
  return true;
}

}  // namespace ctxfold::fold
