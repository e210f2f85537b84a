#include "fold/table/grid.h"

#include <algorithm>
#include <optional>

#include "fold/records.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

bool has_digit(std::string_view cell) { return std::ranges::any_of(cell, text::is_digit); }

// A header has no digits, where the row before or after it has some. Or it repeats a name.
bool is_another_header(const Document& document, const Grid& grid, size_t row, const Cells& names) {
  const auto text_of = [&](size_t at) { return document.lines().slice(grid.rows[at]); };
  if (row + 1 == grid.rows.size() || has_digit(text_of(row))) return false;
  Cells cells;
  split_cells(grid, text_of(row), cells);
  if (std::ranges::any_of(cells, &std::string_view::empty)) return false;
  const auto is_name = [&](std::string_view cell) { return std::ranges::count(names, cell) > 0; };
  return std::ranges::any_of(cells, is_name) ||
         (has_digit(text_of(row + 1)) &&
          (row + 2 == grid.rows.size() || has_digit(text_of(row + 2))));
}

// One grid for each of the tables that were read as one, since their rows have as many cells.
std::vector<Grid> split_at_headers(const Document& document, const Grid& grid) {
  // Breaks that come more often than this are how the table is drawn.
  constexpr size_t kMostTables = 32;
  Cells names;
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

using Format = Grid::Format;

constexpr size_t kMostTitleLines = 6;
constexpr size_t kFewestRows = 5;
constexpr size_t kSampledRows = 12;
constexpr size_t kWidestHeader = 8'000;
constexpr size_t kWidestName = 80;
constexpr size_t kMostLinesInRow = 200;

// Where the cell at the front of `text` ends; past the end if its quote is never closed.
size_t delimited_cell_end(std::string_view text, char separator) {
  size_t at = std::min(text.find_first_not_of(' '), text.size());
  if (text.substr(at).starts_with('"')) {
    do {
      at = text.find('"', at + 1);
      if (at == std::string_view::npos) return at;
      ++at;
    } while (text.substr(at).starts_with('"'));
  }
  while (at < text.size() && text[at] != separator && text[at] != '\n') ++at;
  return at;
}

size_t cell_end(const Grid& grid, std::string_view text) {
  if (grid.format == Format::kDelimited) return delimited_cell_end(text, grid.separator);
  if (grid.format == Format::kAligned) return text.find(' ');
  size_t at = 0;
  while (at < text.size() && text[at] != '|') at += text[at] == '\\' ? 2 : 1;
  return at;
}

// The lines of the delimited row that starts at `line`. None if a quote is never closed.
text::LineRange row_at(const Document& document, size_t line, char separator) {
  if (!text::contains(document[line], "\"")) return {line, line + 1};
  const std::string_view reach =
      document.lines().slice({line, std::min(document.size(), line + kMostLinesInRow)});
  for (size_t at = 0;; ++at) {
    const size_t length = delimited_cell_end(reach.substr(at), separator);
    if (length == std::string_view::npos) return {line, line};
    at += length;
    if (at == reach.size() || reach[at] == '\n')
      return {line, line + 1 + static_cast<size_t>(std::ranges::count(reach.substr(0, at), '\n'))};
  }
}

// A column's name, as against a piece of code, a log line or a search result.
bool is_name(std::string_view cell) {
  const size_t colon = cell.find(':');
  return cell.size() <= kWidestName && cell.find_first_of("{}=;\t") == std::string_view::npos &&
         std::ranges::count(cell, '(') == std::ranges::count(cell, ')') &&
         (colon == std::string_view::npos ||
          cell.substr(colon + 1).find_first_of("0123456789") != 0);
}

bool is_header(const Grid& grid, std::string_view line, const Cells& names) {
  if (!std::ranges::all_of(names, is_name)) return false;
  if (grid.format == Format::kAligned) {
    const auto capitalised = [](std::string_view name) { return !text::is_lower(name[0]); };
    return names.size() >= 2 && text::contains(text::trim(line), "  ") &&
           text::is_upper(names[0][0]) && std::ranges::all_of(names, capitalised) &&
           std::ranges::none_of(line, text::is_digit);
  }
  const char first = line[0];
  return std::ranges::count_if(names, [](std::string_view name) { return !name.empty(); }) >= 2 &&
         (text::is_letter(first) || !text::is_ascii(first) || first == grid.separator ||
          first == '"' || first == '_' || first == '#');
}

// The first line of a log is no header: later ones start as it does, or measure the same things.
bool is_like_header(const Cells& names, const Cells& cells) {
  for (size_t i = 0; i < names.size(); ++i) {
    const bool measures = std::ranges::any_of(names[i], text::is_digit) &&
                          std::ranges::any_of(names[i], text::is_letter);
    if (measures && shape_of_text(names[i]) == shape_of_text(cells[i])) return true;
  }
  return cells[0] == names[0];
}

// Whether a row has a gap where the header has its wide ones, and something after the first.
bool is_aligned_with(std::string_view header, std::string_view row) {
  size_t gaps = 0;
  size_t shared = 0;
  for (size_t at = header.find("  ", text::indent_of(header)); at < header.size();) {
    const size_t end = std::min(header.find_first_not_of(' ', at), header.size());
    if (gaps++ == 0 && row.size() <= end) return false;
    shared += at >= row.size() || text::contains(row.substr(at, end - at), " ") ? 1 : 0;
    at = header.find("  ", end);
  }
  return shared == gaps;
}

// Reads rows under a header for as long as nearly all of them fit it.
std::optional<Grid> read_rows(const Document& document, Grid grid) {
  const std::string_view header = text::trim_right(document[grid.header]);
  Cells names;
  split_cells(grid, document[grid.header], names);
  if (!is_header(grid, header, names)) return std::nullopt;
  Cells cells;
  size_t misfits = 0;
  for (size_t line = grid.header + 1; line < document.size();) {
    if (text::is_blank(document[line]) || is_rule(document[line])) {
      ++line;
      continue;
    }
    const bool aligned = grid.format == Format::kAligned;
    const text::LineRange row =
        aligned ? text::LineRange{line, line + 1} : row_at(document, line, grid.separator);
    line = std::max(row.end, line + 1);
    if (!aligned) split_cells(grid, document.lines().slice(row), cells);
    // Indented lines are code, however regular their commas.
    const char first = document[row.begin][0];
    const bool indented = text::is_space(first) && first != grid.separator;
    const bool fits = aligned ? is_aligned_with(header, document[row.begin])
                              : cells.size() == names.size() && !indented;
    if (!fits && ++misfits > 2 + grid.rows.size() / 20) return std::nullopt;
    if (!fits) continue;
    if (!aligned && grid.rows.size() < kSampledRows && is_like_header(names, cells))
      return std::nullopt;
    grid.rows.push_back(row);
  }
  if (grid.rows.size() < kFewestRows + 4 * misfits) return std::nullopt;
  return grid;
}

std::optional<Grid> find_single_grid(const Document& document) {
  for (size_t line = 0; line < std::min(document.size(), kMostTitleLines); ++line) {
    if (document[line].size() > kWidestHeader || text::is_blank(document[line])) continue;
    for (const char separator : {'\t', ';', ',', '|', ' '}) {
      if (!text::contains(document[line], separator == ' ' ? "  " : std::string(1, separator)))
        continue;
      const Format format = separator == ' ' ? Format::kAligned : Format::kDelimited;
      if (auto grid = read_rows(document, {format, separator, line})) return grid;
    }
  }
  return std::nullopt;
}

std::vector<Grid> find_piped_grids(const Document& document) {
  constexpr size_t kLatestFirstHeader = 40;
  std::vector<Grid> grids;
  size_t bytes = 0;
  const auto has_pipe = [&](size_t line) { return text::contains(document[line], "|"); };
  // A rule that starts with a corner may be a lower border. Any other stands under a header.
  const auto is_next_header = [&](size_t line) {
    return line + 1 < document.size() && is_rule(document[line + 1]) &&
           !text::trim_left(document[line + 1]).starts_with('+');
  };
  for (size_t line = 0; line + 2 < document.size(); ++line) {
    if (grids.empty() && line > kLatestFirstHeader) break;
    if (!is_rule(document[line + 1]) || !has_pipe(line)) continue;
    Grid grid{.format = Format::kPiped,
              .separator = '|',
              .header = line,
              .bordered = text::trim_left(document[line]).starts_with('|')};
    for (++line; line + 1 < document.size() && has_pipe(line + 1) && !is_next_header(line + 1);
         ++line)
      grid.rows.push_back({line + 1, line + 2});
    bytes += document.lines().slice({grid.header, line + 1}).size();
    if (!grid.rows.empty()) grids.push_back(std::move(grid));
  }
  if (4 * bytes < 3 * document.text().size()) grids.clear();
  return grids;
}

}  // namespace

bool is_rule(std::string_view line) {
  return std::ranges::all_of(line, [](char c) { return text::contains("-|+: =", {&c, 1}); }) &&
         text::contains(line, "--");
}

void split_cells(const Grid& grid, std::string_view row, Cells& cells) {
  cells.clear();
  if (row.ends_with('\n')) row.remove_suffix(1);
  if (grid.format != Format::kDelimited) row = text::trim(row);
  if (grid.bordered) text::consume(row, "|");
  while (true) {
    const size_t end = std::min(cell_end(grid, row), row.size());
    cells.push_back(text::trim(row.substr(0, end)));
    if (end == row.size()) return;
    row.remove_prefix(end + 1);
    if (grid.format == Format::kDelimited) continue;
    row = text::trim_left(row);
    if (row.empty() && (grid.bordered || grid.format == Format::kAligned)) return;
  }
}

std::vector<Grid> find_grids(const Document& document) {
  if (document.size() <= kFewestRows) return {};
  std::vector<Grid> grids = find_piped_grids(document);
  if (!grids.empty()) return grids;
  if (auto grid = find_single_grid(document)) grids = split_at_headers(document, *grid);
  return grids;
}

}  // namespace ctxfold::fold
