#include "fold/records.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "fold/columns.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostColumns = 1024;
constexpr size_t kMostStatuses = 255;

// It has to read well within a gap's mark.
bool can_be_quoted(std::string_view text) {
  constexpr size_t kLongestStatus = 40;
  return text.size() <= kLongestStatus && text.find_first_of("[]\"\n") == std::string_view::npos;
}

// Of a record's exceptions, the one that ranks highest is its status. 0 for none.
int rank_as_status(const Column& column, std::string_view value) {
  if (!column.is_exception(value) || !can_be_quoted(value) || !can_be_quoted(column.name()))
    return 0;
  return 1 + (column.holds_statuses() ? 4 : 0) + (reports_failure(column.name(), value) ? 2 : 0) +
         (std::ranges::any_of(value, text::is_letter) ? 1 : 0);
}

uint8_t number_of(const RatedRecords::Status& status, std::vector<RatedRecords::Status>& known) {
  const auto number =
      static_cast<size_t>(std::find(known.begin() + 1, known.end(), status) - known.begin());
  if (number > kMostStatuses) return 0;
  if (number == known.size()) known.push_back(status);
  return static_cast<uint8_t>(number);
}

}  // namespace

std::string RatedRecords::describe(size_t begin, size_t end) const {
  constexpr size_t kMostNamed = 6;
  std::map<uint8_t, size_t> counts;
  size_t failures = 0;
  size_t outliers = 0;
  for (size_t i = begin; i < end; ++i) {
    const Row& row = rows[i];
    const bool named =
        row.status != 0 && (counts.size() < kMostNamed || counts.contains(row.status));
    if (named) ++counts[row.status];
    const Status& status = statuses[row.status];
    failures += row.fails && !(named && reports_failure(status.column, status.value)) ? 1 : 0;
    outliers += !named && !row.fails && (row.is_outlier() || row.status != 0) ? 1 : 0;
  }
  std::string note;
  std::string_view column;
  for (const auto& [number, count] : counts) {
    const Status& status = statuses[number];
    const bool opens = !status.column.empty() && status.column != column;
    text::append(note,
                 note.empty() ? ""
                 : opens      ? "; "
                              : ", ",
                 opens ? status.column : "", opens ? ": " : "", count, " × ",
                 status.value.empty() ? "empty" : status.value);
    column = status.column;
  }
  if (outliers > 0) text::append(note, note.empty() ? "" : "; ", outliers, " with unusual values");
  if (failures > 0) text::append(note, note.empty() ? "" : "; ", failures, " with errors");
  return note;
}

RatedRecords rate_records(size_t count,
                          const std::function<void(size_t record, const FieldVisitor&)>& fields) {
  boost::unordered_flat_map<uint64_t, Column> columns;
  const FieldVisitor tally = [&](uint64_t key, std::string_view name, std::string_view value) {
    if (columns.size() < kMostColumns || columns.contains(key))
      columns.try_emplace(key, name, count).first->second.count(value);
  };
  for (size_t record = 0; record < count; ++record) fields(record, tally);
  for (auto& entry : columns) entry.second.close();

  RatedRecords rated{.rows = std::vector<Row>(count)};
  size_t record = 0;
  int best_rank = 0;
  RatedRecords::Status status;
  const FieldVisitor rate = [&](uint64_t key, std::string_view, std::string_view value) {
    const auto found = columns.find(key);
    if (found == columns.end()) return;
    const Column& column = found->second;
    Row& row = rated.rows[record];
    row.shape += text::quick_hash(column.holds_categories() ? value : "", key);
    row.oddness = std::max(row.oddness, static_cast<float>(column.oddness(value)));
    if (const int rank = rank_as_status(column, value); rank > best_rank) {
      best_rank = rank;
      status = {column.name(), value};
    }
  };
  for (; record < count; ++record) {
    best_rank = 0;
    fields(record, rate);
    if (best_rank > 0) rated.rows[record].status = number_of(status, rated.statuses);
  }
  return rated;
}

Selection select_records(std::span<Row> rows, size_t ceiling, size_t most_outliers) {
  if (rows.size() <= ceiling) return {.kept = std::vector<bool>(rows.size(), true)};
  size_t left = ceiling;
  const auto require = [&](Row& row) {
    if (!row.required && left > 0) --left;
    row.required = true;
  };
  for (size_t i = 0; i < ceiling / 5; ++i) require(rows[i]);
  for (size_t i = 0; i < ceiling / 10; ++i) require(rows[rows.size() - 1 - i]);
  most_outliers =
      std::max({size_t{2}, ceiling / 2, std::min(most_outliers, most_rare_records(rows.size()))});
  for (const bool by_status : {false, true}) {
    const auto stands_out = [&](const Row& row) {
      return row.is_outlier() && (!by_status || row.status != 0);
    };
    if (static_cast<size_t>(std::ranges::count_if(rows, stands_out)) > most_outliers) continue;
    for (Row& row : rows) row.required = row.required || stands_out(row);
    break;
  }
  return select_rows(rows, left);
}

size_t fewest_records_of_data(calls::Purpose purpose, size_t bytes) {
  using enum calls::Purpose;
  constexpr size_t kLargeBytes = 20'000;
  if (purpose == kFile || purpose == kLog || purpose == kRun) return 3;
  if (bytes >= kLargeBytes) return 20;
  return purpose == kUnknownTool || purpose == kPage ? 100 : SIZE_MAX;
}

uint64_t shape_of_text(std::string_view text) {
  constexpr size_t kExaminedBytes = 120;
  std::string letters(text.substr(0, kExaminedBytes));
  std::erase_if(letters, text::is_digit);
  return text::quick_hash(letters);
}

}  // namespace ctxfold::fold
