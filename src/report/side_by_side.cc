#include "report/side_by_side.h"

#include <algorithm>
#include <unordered_map>

#include "report/table.h"
#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::report {
namespace {

std::string_view without_return(std::string_view line) {
  return line.ends_with('\r') ? line.substr(0, line.size() - 1) : line;
}

// How many lines a mark such as "[… lines 7-12]" stands for; 0 for any other line.
size_t gap_length(std::string_view line) {
  line = text::trim_left(line);
  if (!text::consume(line, "[… line")) return 0;
  if (!text::consume(line, "s ")) return 1;
  const std::optional<size_t> first = text::consume_number(line);
  const std::optional<size_t> last =
      text::consume(line, "-") ? text::consume_number(line) : std::nullopt;
  return first && last && *last >= *first ? *last - *first + 1 : 0;
}

using Match = std::pair<size_t, size_t>;  // a line of the original, and of the view

// Kept lines are in order, and gap marks say how far to skip, so one pass finds them.
std::vector<Match> kept_lines(const text::Lines& original, const text::Lines& view) {
  std::unordered_map<std::string_view, std::vector<size_t>> places;
  for (size_t line = 0; line < view.size(); ++line) places[without_return(view[line])];
  for (size_t line = 0; line < original.size(); ++line) {
    const auto wanted = places.find(without_return(original[line]));
    if (wanted != places.end()) wanted->second.push_back(line);
  }
  constexpr size_t kTellingBytes = 8;
  std::vector<Match> matches;
  size_t next = 0;
  for (size_t line = 0; line < view.size(); ++line) {
    const std::string_view shown = without_return(view[line]);
    next += std::min(gap_length(shown), original.size());
    const std::vector<size_t>& candidates = places[shown];
    const auto found = std::ranges::lower_bound(candidates, next);
    // A blank line or a brace occurs anywhere, and is no reason to jump ahead.
    if (found == candidates.end() || (*found > next && text::trim(shown).size() < kTellingBytes))
      continue;
    matches.emplace_back(*found, line);
    next = *found + 1;
  }
  return matches;
}

}  // namespace

std::vector<Row> align(std::string_view original_text, std::string_view view_text) {
  const text::Lines original(original_text);
  const text::Lines view(view_text);
  std::vector<Row> rows;
  size_t left = 0;
  size_t right = 0;
  // What stands between two kept lines goes side by side, and a gap mark beside its first line.
  const auto fill_up_to = [&](Match end) {
    for (size_t wait = 0; left < end.first || right < end.second; wait -= wait > 0 ? 1 : 0) {
      Row& row = rows.emplace_back();
      if (right < end.second && (wait == 0 || left == end.first)) {
        row.view = without_return(view[right++]);
        wait = gap_length(*row.view);
      }
      if (left < end.first) row.original = without_return(original[left]);
      if (left < end.first) row.line = ++left;
    }
  };
  for (const Match& match : kept_lines(original, view)) {
    fill_up_to(match);
    const std::string_view line = without_return(view[right++]);
    rows.push_back({++left, line, line, true});
  }
  fill_up_to({original.size(), view.size()});
  return rows;
}

std::vector<Row> shorten_runs(const std::vector<Row>& rows, size_t lines_at_each_end) {
  const auto ends = static_cast<ptrdiff_t>(lines_at_each_end);
  std::vector<Row> shown;
  for (auto run = rows.begin(); run != rows.end();) {
    const auto end = std::find_if(run + 1, rows.end(), [](const Row& row) { return row.view; });
    if (end - run > 2 * ends + 1) {
      shown.insert(shown.end(), run, run + ends);
      shown.push_back({.left_out = static_cast<size_t>(end - run - 2 * ends)});
      run = end - ends;
    }
    shown.insert(shown.end(), run, end);
    run = end;
  }
  return shown;
}

std::string side_by_side_text(const std::vector<Row>& rows, int64_t first_number, size_t width) {
  size_t last_line = 1;
  for (const Row& row : rows) last_line = std::max(last_line, row.line);
  const auto number_of = [&](size_t line) { return first_number + static_cast<int64_t>(line) - 1; };
  const size_t digits = std::to_string(number_of(last_line)).size();
  constexpr size_t kFurniture = 6;  // " - " and " │ "
  constexpr size_t kNarrowest = 10;
  const size_t column = std::max(kNarrowest, (width - std::min(width, digits + kFurniture)) / 2);

  std::string text;
  const auto add = [&](std::string number, char mark, std::string_view left,
                       std::string_view right) {
    do {
      const std::string_view start = take_columns(left, column);
      const std::string line = text::concat(
          std::string(digits - std::min(digits, number.size()), ' '), number, ' ', mark, ' ', start,
          std::string(column - std::min(column, width_of(start)), ' '), " │ ",
          take_columns(right, column));
      text::append(text, text::trim_right(line), '\n');
      number.clear();
    } while (!left.empty() || !right.empty());
  };
  add("", ' ', "ORIGINAL", "VIEW");
  for (const Row& row : rows) {
    if (row.left_out > 0) {
      add("", '-', text::concat("⋮ ", text::counted(row.left_out, "more line")), "");
      continue;
    }
    const bool numbered = row.line > 0 && number_of(row.line) > 0;
    add(numbered ? std::to_string(number_of(row.line)) : "", row.kept || row.line == 0 ? ' ' : '-',
        printable(row.original), printable(row.view.value_or("")));
  }
  return text;
}

}  // namespace ctxfold::report
