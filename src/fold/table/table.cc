#include "fold/table/table.h"

#include <algorithm>

#include "fold/budget.h"
#include "fold/records.h"
#include "fold/table/grid.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using Cells = std::vector<std::string_view>;

// A data file is read for its look. A listing or a Markdown table is read for its entries, so it
// stays whole for longer.
constexpr size_t kLargestWholeData = 4'000;
constexpr size_t kLargestWholeListing = 8'000;
constexpr size_t kSampleBytes = 4'000;
// Failures are all shown if they fit in the first, and else a sample of them in the second.
constexpr size_t kAllFailuresBytes = 30'000;
constexpr size_t kEvidenceBytes = 10'000;
constexpr size_t kFewestSampledRows = 8;
constexpr size_t kMostMatchesOfATerm = 20;
constexpr size_t kWidestRow = 1'500;

std::string_view unquoted(std::string_view cell) {
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? cell.substr(1, cell.size() - 2) : cell;
}

class Table final : public Content {
 public:
  Table(const Document& document, const Request& request, std::vector<Grid> grids)
      : document_(document), request_(request), grids_(std::move(grids)) {}

  // Takes the padding out of tables drawn with pipes.
  std::optional<Draft> lossless() override {
    if (format() != Grid::Format::kPiped) return std::nullopt;
    Draft draft;
    Cells cells;
    for (const Grid& grid : grids_) {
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

  bool round_trips(std::string_view view) override {
    const text::Lines lines(view);
    if (lines.size() != document_.size()) return false;
    Cells before;
    Cells after;
    for (size_t line = 0; line < lines.size(); ++line) {
      split_cells(grids_[0], document_[line], before);
      split_cells(grids_[0], lines[line], after);
      if (before != after && !is_rule(document_[line])) return false;
    }
    return true;
  }

  std::optional<Draft> lossy() override {
    const size_t largest_whole =
        format() == Grid::Format::kDelimited ? kLargestWholeData : kLargestWholeListing;
    const bool large = document_.text().size() > request_.scaled(largest_whole);
    if (!large && !request_.settings.max_table_lines) return std::nullopt;
    Draft draft;
    for (const Grid& grid : grids_) fold_rows(grid, large, draft);
    draft.keep(document_.size());
    return draft;
  }

  // A small Markdown table is more likely a page of documentation that is about to be edited.
  bool is_data() const override {
    return format() == Grid::Format::kDelimited || document_.text().size() > kLargestWholeListing;
  }

 private:
  Grid::Format format() const { return grids_[0].format; }
  std::string_view text_of(text::LineRange row) const { return document_.lines().slice(row); }

  std::vector<bool> find_failures(const Grid& grid) const {
    Cells names;
    Cells cells;
    split_cells(grid, document_[grid.header], names);
    std::vector<bool> failures(grid.rows.size());
    for (size_t row = 0; row < grid.rows.size(); ++row) {
      split_cells(grid, text_of(grid.rows[row]), cells);
      for (size_t i = 0; i < cells.size() && !failures[row]; ++i) {
        const std::string_view name = cells.size() == names.size() ? names[i] : "";
        failures[row] = reports_failure(unquoted(name), unquoted(cells[i]));
      }
    }
    return failures;
  }

  // Requires the rows that are set, or as many kinds of them as `most` allows.
  static void require(std::vector<Row>& rows, const std::vector<bool>& wanted, size_t most) {
    std::vector<Row> candidates;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (wanted[i]) candidates.push_back({.shape = rows[i].shape});
    }
    const Selection chosen = select_records(std::move(candidates), most);
    for (size_t i = 0, candidate = 0; i < rows.size(); ++i) {
      if (wanted[i] && chosen.kept[candidate++]) rows[i].required = true;
    }
  }

  bool can_show_all(const Grid& grid, const std::vector<bool>& failures) const {
    size_t bytes = 0;
    for (size_t row = 0; row < failures.size(); ++row) {
      if (failures[row]) bytes += std::min(kWidestRow, text_of(grid.rows[row]).size()) + kMarkCost;
    }
    return bytes * grids_.size() <= std::min(kAllFailuresBytes, request_.scaled(kAllFailuresBytes));
  }

  Selection choose_rows(const Grid& grid, const std::vector<bool>& failures, bool large) const {
    Cells cells;
    std::vector<Row> rows = rate_records(grid.rows.size(), [&](size_t row, const auto& visit) {
      split_cells(grid, text_of(grid.rows[row]), cells);
      for (size_t i = 0; i < cells.size(); ++i) visit(i, unquoted(cells[i]));
    });
    std::vector<uint64_t> hits;
    hits.reserve(rows.size());
    for (const text::LineRange row : grid.rows) hits.push_back(request_.query.hits(text_of(row)));

    const size_t bytes = text_of({grid.rows.front().begin, grid.rows.back().end}).size();
    const size_t row_cost = std::min(kWidestRow, bytes / rows.size()) + kMarkCost;
    const size_t most_evidence = std::max(kFewestSampledRows, kEvidenceBytes / row_cost);
    const auto failed = static_cast<size_t>(std::ranges::count(failures, true));
    const bool all_failures =
        failed <= most_telling_failures(rows.size()) && can_show_all(grid, failures);
    require(rows, failures, all_failures ? failed : most_evidence);
    require(rows, text::telling_matches(hits, kMostMatchesOfATerm), most_evidence);
    size_t ceiling = request_.settings.max_table_lines.value_or(SIZE_MAX);
    if (large) {
      const size_t sample = std::max(kFewestSampledRows, kSampleBytes / row_cost);
      ceiling = std::min(ceiling, request_.scaled(sample));
    }
    return select_records(std::move(rows), ceiling);
  }

  // Lines between rows, which did not fit the header, are kept.
  void fold_rows(const Grid& grid, bool large, Draft& draft) const {
    const std::vector<bool> failures = find_failures(grid);
    Selection selection = choose_rows(grid, failures, large);
    draft.trace = std::move(selection.trace);
    for (size_t first = 0, end = 0; first < grid.rows.size(); first = end) {
      draft.keep(grid.rows[first].begin);
      end = first + 1;
      if (selection.kept[first]) {
        show(grid.rows[first], draft);
        continue;
      }
      size_t failed = failures[first] ? 1 : 0;
      for (; end < grid.rows.size() && !selection.kept[end] && follows(grid, end); ++end)
        failed += failures[end] ? 1 : 0;
      const text::LineRange lines{grid.rows[first].begin, grid.rows[end - 1].end};
      std::string note = lines.size() == end - first ? "" : text::counted(end - first, "row");
      if (failed > 0) text::append(note, note.empty() ? "" : ", ", failed, " with errors");
      text_of(lines).size() > kMarkCost ? draft.gap(lines.end, note) : draft.keep(lines.end);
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
