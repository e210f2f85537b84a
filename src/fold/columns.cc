// Rates records by what the values of each field have in common.
#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <optional>
#include <utility>

#include "fold/numbers.h"
#include "fold/records.h"
#include "fold/signals.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kFewestForOutliers = 20;
constexpr size_t kMostColumns = 1024;
constexpr size_t kMostStatuses = 255;

enum class Name { kFailure, kSuccess, kStatus };

// "httpStatusCode" and "exit_code" are known by their last word.
std::string_view last_word(std::string_view name) {
  size_t begin = name.size();
  while (begin > 0 && text::is_letter(name[begin - 1])) {
    --begin;
    if (begin > 0 && text::is_upper(name[begin]) && text::is_lower(name[begin - 1])) break;
  }
  return name.substr(begin);
}

bool is_rare(size_t part, size_t whole) {
  return whole >= kFewestForOutliers && part <= std::max<size_t>(1, whole / 50);
}

// It has to read well within a gap's mark.
bool can_be_quoted(std::string_view text) {
  constexpr size_t kLongestStatus = 40;
  return text.size() <= kLongestStatus && text.find_first_of("[]\"\n") == std::string_view::npos;
}

// It refers to the name and the values. Each value is counted, then the column is closed, and only
// then may it be asked.
class Column {
 public:
  Column(std::string_view name, size_t records)
      : name_(name),
        records_(records),
        names_status_(text::is_one_of(text::lowercase(last_word(name)),
                                      "status state phase level severity result outcome conclusion "
                                      "health verdict statuscode ok success")) {}

  void count(std::string_view value) {
    if (categories_.size() <= most_categories()) {
      auto known = std::ranges::find(categories_, value, &Category::value);
      if (known == categories_.end()) known = categories_.insert(known, {value});
      commonest_ = std::max(commonest_, ++known->count);
    }
    ++values_;
    const std::optional<double> number = magnitude_of(value);
    if (number && NumberSpread::is_sampled(numbers_++, records_)) sample_.push_back(*number);
  }

  void close() { spread_ = NumberSpread(std::move(sample_)); }

  std::string_view name() const { return name_; }

  bool holds_categories() const {
    return categories_.size() <= most_categories() && 4 * categories_.size() <= values_;
  }

  // Of a record's exceptions, the one that ranks highest is its status. 0 for none.
  int rank_as_status(std::string_view value) const {
    if (!is_exception(value) || !can_be_quoted(value) || !can_be_quoted(name_)) return 0;
    return 1 + (names_status_ ? 4 : 0) + (reports_failure(name_, value) ? 2 : 0) +
           (std::ranges::any_of(value, text::is_letter) ? 1 : 0);
  }

  // 1 or more for a rare category, a rare column or a number far from the others; else 0.
  double oddness(std::string_view value) const {
    const std::optional<double> number = numbers_ > 0 ? magnitude_of(value) : std::nullopt;
    if (holds_categories()) {
      const size_t count = count_of(value);
      const bool stands_out = is_exception(value) && 10 * count <= values_;
      if (stands_out || is_rare(count, values_))
        return std::max(1.0, number ? spread_.oddness(*number) : 0);
    }
    if (is_rare(values_, records_)) return 1;
    if (holds_categories() || numbers_ < kFewestForOutliers || 2 * numbers_ < values_) return 0;
    // NaN, a blank or a second table's header.
    if (!number) return is_rare(values_ - numbers_, values_) ? 2 : 0;
    return spread_.oddness(*number);
  }

 private:
  struct Category {
    std::string_view value;
    size_t count = 0;
  };

  size_t most_categories() const { return names_status_ ? 32 : 12; }

  size_t count_of(std::string_view value) const {
    return std::ranges::find(categories_, value, &Category::value)->count;
  }

  // Whether the value is a category that a reader would not assume of a row that is left out.
  bool is_exception(std::string_view value) const {
    if (!holds_categories()) return false;
    const size_t count = count_of(value);
    if (names_status_) return count < commonest_ || reports_failure(name_, value);
    return 10 * commonest_ >= 8 * values_ && 10 * count <= values_;
  }

  std::string_view name_;
  size_t records_;
  bool names_status_;  // its name says that it tells how each record fared
  std::vector<Category> categories_;
  size_t commonest_ = 0;
  size_t values_ = 0;
  size_t numbers_ = 0;
  std::vector<double> sample_;
  NumberSpread spread_{std::vector<double>()};
};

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
    if (!note.empty()) note += opens ? "; " : ", ";
    if (opens) text::append(note, status.column, ": ");
    text::append(note, count, " × ", status.value.empty() ? "empty" : status.value);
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
    if (const int rank = column.rank_as_status(value); rank > best_rank) {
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

bool reports_failure(std::string_view name, std::string_view value) {
  static const text::WordTable<Name> names{
      {Name::kFailure, "error errors err exception failure failures failed traceback stacktrace"},
      {Name::kSuccess, "ok success succeeded passed healthy"},
      {Name::kStatus, "status code statuscode"}};
  constexpr size_t kExaminedBytes = 300;
  if (const Name* meaning = names.find(last_word(name))) {
    if (*meaning == Name::kFailure && !value.empty() &&
        !text::is_one_of(text::lowercase(value.substr(0, 8)), "0 0.0 - no none null false [] {}")) {
      return true;
    }
    if (*meaning == Name::kSuccess && value.size() == 5 && text::lowercase(value) == "false")
      return true;
    if (*meaning == Name::kStatus && value.size() == 3 && value >= "400" && value <= "599")
      return true;
  }
  return severity_of(value.substr(0, kExaminedBytes)) == Severity::kError;
}

}  // namespace ctxfold::fold
