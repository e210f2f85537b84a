// Tables: the header, the rows that stand out, and a sample of the rest.
#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "fold/budget.h"
#include "fold/draft.h"
#include "fold/records.h"
#include "fold/strategy.h"
#include "fold/table/grid.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// A table keeps its padding where that has a meaning: where a cell holds a pipe of its own, or
// where indentation nests the rows.
bool is_only_padded(const Document& document, const Grid& grid) {
  Cells cells;
  split_cells(grid, document[grid.header], cells);
  std::vector<size_t> paddings(cells.size(), SIZE_MAX);
  for (const text::LineRange row : grid.rows) {
    split_cells(grid, document[row.begin], cells);
    if (cells.size() != paddings.size()) return false;
    for (size_t i = 0; i < cells.size(); ++i) {
      // Numbers are aligned to the right.
      if (cells[i].empty() || !text::is_letter(cells[i][0])) continue;
      const std::string_view before(document[row.begin].begin(), cells[i].begin());
      const size_t padding = before.size() - text::trim_right(before).size();
      if (paddings[i] != SIZE_MAX && paddings[i] != padding) return false;
      paddings[i] = padding;
    }
  }
  return true;
}

constexpr size_t kLargestWholeTable = 8'000;
constexpr size_t kSampleBytes = 4'000;
// Of failures or matches that do not all fit in a view.
constexpr size_t kEvidenceBytes = 10'000;
constexpr size_t kFewestSampledRows = 8;
constexpr size_t kWidestRow = 1'500;

std::string_view unquoted(std::string_view cell) {
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? cell.substr(1, cell.size() - 2) : cell;
}

class Table final : public Content {
 public:
  Table(const Document& document, const Request& request, std::vector<Grid> grids)
      : document_(document), request_(request), grids_(std::move(grids)) {}

  std::optional<Draft> lossless() override {
    if (format() != Grid::Format::kPiped) return std::nullopt;
    Draft draft;
    Cells cells;
    for (const Grid& grid : grids_) {
      if (!is_only_padded(document_, grid)) continue;
      draft.keep(grid.header);
      std::string text;
      for (size_t line = grid.header; line < grid.rows.back().end; ++line) {
        const bool rule = line == grid.header + 1;
        if (!rule) split_cells(grid, document_[line], cells);
        for (const std::string_view cell : cells)
          text::append(text, '|', rule ? "-" : cell, cell.ends_with('\\') ? " " : "");
        text += "|\n";
      }
      draft.recode(grid.rows.back().end, std::move(text));
    }
    draft.keep(document_.size());
    return draft;
  }

  // Every cell has to be in its place.
  bool round_trips(std::string_view view) override {
    const text::Lines lines(view);
    if (lines.size() != document_.size()) return false;
    const Grid bordered{.format = Grid::Format::kPiped, .separator = '|', .bordered = true};
    Cells before;
    Cells after;
    for (const Grid& grid : grids_) {
      for (size_t line = grid.header; line < grid.rows.back().end; ++line) {
        if (line == grid.header + 1 || lines[line] == document_[line]) continue;
        split_cells(grid, document_[line], before);
        split_cells(bordered, lines[line], after);
        if (before != after) return false;
      }
    }
    return true;
  }

  std::optional<Draft> lossy() override {
    const bool large =
        document_.text().size() > request_.scaled(kLargestWholeTable) || request_.is_cut();
    if (!large && !request_.settings.max_table_lines) return std::nullopt;
    Draft draft;
    for (const Grid& grid : grids_) fold_rows(grid, large, draft);
    draft.keep(document_.size());
    return draft;
  }

  // A small Markdown table is more likely a page of documentation that is about to be edited.
  bool is_data() const override {
    return format() == Grid::Format::kDelimited || document_.text().size() > kLargestWholeTable;
  }

  // Delimited values are read for their look. A table drawn for people is read for its entries.
  bool is_noise() const override {
    return format() == Grid::Format::kDelimited && request_.prints_data(document_.text().size());
  }
  bool is_capped() const override { return request_.settings.max_table_lines.has_value(); }

 private:
  Grid::Format format() const { return grids_[0].format; }
  std::string_view text_of(text::LineRange row) const { return document_.lines().slice(row); }

  RatedRecords rate(const Grid& grid) const {
    Cells names;
    Cells cells;
    split_cells(grid, document_[grid.header], names);
    const auto visit_cells = [&](size_t row, const FieldVisitor& visit) {
      split_cells(grid, text_of(grid.rows[row]), cells);
      // An aligned cell may hold spaces, which moves the cells after it.
      for (size_t i = 0; i < cells.size(); ++i)
        visit(i, i < names.size() ? unquoted(names[i]) : "", unquoted(cells[i]));
    };
    RatedRecords rated = rate_records(grid.rows.size(), visit_cells);
    size_t row = 0;
    const FieldVisitor find_failure = [&](uint64_t, std::string_view name, std::string_view cell) {
      bool& fails = rated.rows[row].fails;
      fails = fails || reports_failure(cells.size() == names.size() ? name : "", cell);
    };
    for (; row < grid.rows.size(); ++row) visit_cells(row, find_failure);
    return rated;
  }

  Selection choose_rows(const Grid& grid, std::vector<Row>& rows, bool large) const {
    std::vector<uint64_t> hits(rows.size());
    for (size_t row = 0; row < rows.size(); ++row)
      hits[row] = request_.query.hits(text_of(grid.rows[row]));
    const size_t bytes = text_of({grid.rows.front().begin, grid.rows.back().end}).size();
    const size_t row_cost = std::min(kWidestRow, bytes / rows.size()) + kMarkCost;
    const auto rows_in = [&](size_t budget) {
      return std::max(kFewestSampledRows, budget / grids_.size() / row_cost);
    };
    // What the host would send whole has room for any of its rows.
    size_t room = request_.is_cut() ? rows_in(request_.room()) : rows.size();
    room = require_evidence(rows, hits, room, std::min(room, rows_in(kEvidenceBytes)));
    size_t ceiling = request_.settings.max_table_lines.value_or(SIZE_MAX);
    if (large) {
      ceiling =
          std::min({ceiling, request_.scaled(rows_in(kSampleBytes)), rows_in(request_.room())});
    }
    return select_records(rows, ceiling, room - std::min(room, ceiling));
  }

  // Lines between rows, which did not fit the header, are kept.
  void fold_rows(const Grid& grid, bool large, Draft& draft) const {
    RatedRecords rated = rate(grid);
    Selection selection = choose_rows(grid, rated.rows, large);
    draft.trace = std::move(selection.trace);
    for (size_t row = 0; row < grid.rows.size() && is_noise(); ++row) {
      draft.routine.resize(grid.rows[row].begin, row > 0 && follows(grid, row));
      draft.routine.resize(grid.rows[row].end, rated.rows[row].is_routine);
    }
    for (size_t first = 0, end = 0; first < grid.rows.size(); first = end) {
      draft.keep(grid.rows[first].begin);
      end = first + 1;
      if (selection.kept[first]) {
        show(grid.rows[first], draft);
        continue;
      }
      while (end < grid.rows.size() && !selection.kept[end] && follows(grid, end)) ++end;
      const text::LineRange lines{grid.rows[first].begin, grid.rows[end - 1].end};
      std::string note = lines.size() == end - first ? "" : text::counted(end - first, "row");
      if (const std::string unusual = rated.describe(first, end); !unusual.empty())
        text::append(note, note.empty() ? "" : "; ", unusual);
      text_of(lines).size() > kMarkCost + note.size() ? draft.gap(lines.end, note)
                                                      : draft.keep(lines.end);
    }
  }

  bool follows(const Grid& grid, size_t row) const {
    for (size_t line = grid.rows[row - 1].end; line < grid.rows[row].begin; ++line) {
      if (!text::is_blank(document_[line]) && !is_rule(document_[line])) return false;
    }
    return true;
  }

  void show(text::LineRange row, Draft& draft) const {
    for (size_t line = row.begin; line < row.end; ++line) {
      if (text_of({row.begin, line}).size() > kWidestRow) return draft.gap(row.end);
      document_[line].size() > kWidestRow + kMarkCost ? draft.clip(kWidestRow)
                                                      : draft.keep(line + 1);
    }
  }

  const Document& document_;
  const Request& request_;
  std::vector<Grid> grids_;
};

}  // namespace

std::unique_ptr<Content> recognise_table(const Document& document, const Request& request) {
  std::vector<Grid> grids = find_grids(document);
  return grids.empty() ? nullptr : std::make_unique<Table>(document, request, std::move(grids));
}

}  // namespace ctxfold::fold
