#include "fold/records.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <optional>

#include "fold/signals.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostColumns = 1024;
constexpr size_t kMostCategories = 12;
constexpr size_t kFewestForOutliers = 20;
constexpr double kOutlyingDeviations = 3;

// Roughly the value of a number, with a decimal point or comma.
std::optional<double> magnitude_of(std::string_view value) {
  const double sign = text::consume(value, "-") ? -1 : 1;
  if (value.empty() || value.size() > 40 || !text::is_digit(value[0])) return std::nullopt;
  double digits = 0;
  double divisor = 0;
  for (const char c : value) {
    if (text::is_digit(c)) {
      digits = 10 * digits + (c - '0');
      divisor *= 10;
    } else if ((c == '.' || c == ',') && divisor == 0) {
      divisor = 1;
    } else {
      return std::nullopt;
    }
  }
  return sign * digits / std::max(divisor, 1.0);
}

class Column {
 public:
  void count(std::string_view value) {
    ++values_;
    if (categories_.size() <= kMostCategories) {
      const auto known = std::ranges::find(categories_, value, &Category::value);
      known == categories_.end() ? categories_.push_back({value, 1}) : void(++known->count);
    }
    if (const auto number = magnitude_of(value)) {
      const double step = *number - mean_;
      mean_ += step / static_cast<double>(++numbers_);
      squares_ += step * (*number - mean_);
    }
  }

  bool holds_categories() const {
    return categories_.size() <= kMostCategories && 4 * categories_.size() <= values_;
  }

  bool is_outlier(std::string_view value, size_t records) const {
    const auto is_rare = [](size_t part, size_t whole) {
      return whole >= kFewestForOutliers && part <= std::max<size_t>(1, whole / 50);
    };
    if (is_rare(values_, records)) return true;
    if (holds_categories())
      return is_rare(std::ranges::find(categories_, value, &Category::value)->count, values_);
    if (numbers_ < kFewestForOutliers) return false;
    const auto number = magnitude_of(value);
    if (!number) return is_rare(values_ - numbers_, values_);
    const double deviation = std::sqrt(squares_ / static_cast<double>(numbers_));
    return std::abs(*number - mean_) > kOutlyingDeviations * deviation;
  }

 private:
  struct Category {
    std::string_view value;
    size_t count;
  };
  std::vector<Category> categories_;
  size_t values_ = 0;
  size_t numbers_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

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

}  // namespace

std::vector<Row> rate_records(
    size_t count, const std::function<void(size_t record, const FieldVisitor&)>& fields) {
  boost::unordered_flat_map<uint64_t, Column> columns;
  const FieldVisitor tally = [&](uint64_t column, std::string_view value) {
    if (columns.size() < kMostColumns || columns.contains(column)) columns[column].count(value);
  };
  for (size_t record = 0; record < count; ++record) fields(record, tally);

  std::vector<Row> rows(count);
  size_t record = 0;
  const FieldVisitor rate = [&](uint64_t key, std::string_view value) {
    const auto column = columns.find(key);
    if (column == columns.end()) return;
    Row& row = rows[record];
    row.shape += text::quick_hash(column->second.holds_categories() ? value : "", key);
    row.outlier = row.outlier || column->second.is_outlier(value, count);
  };
  for (; record < count; ++record) fields(record, rate);
  return rows;
}

Selection select_records(std::vector<Row> rows, size_t ceiling, size_t most_outliers) {
  if (rows.size() <= ceiling) return {.kept = std::vector<bool>(rows.size(), true)};
  size_t left = ceiling;
  const auto require = [&](Row& row) {
    if (!row.required && left > 0) --left;
    row.required = true;
  };
  for (size_t i = 0; i < ceiling / 5; ++i) require(rows[i]);
  for (size_t i = 0; i < ceiling / 10; ++i) require(rows[rows.size() - 1 - i]);
  const auto outliers = static_cast<size_t>(std::ranges::count_if(rows, &Row::outlier));
  most_outliers = std::min(most_outliers, most_rare_records(rows.size()));
  if (outliers <= std::max({size_t{2}, ceiling / 2, most_outliers})) {
    for (Row& row : rows) row.required = row.required || row.outlier;
  }
  return select_rows(rows, left);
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

uint64_t shape_of_text(std::string_view text) {
  constexpr size_t kExaminedBytes = 120;
  std::string letters(text.substr(0, kExaminedBytes));
  std::erase_if(letters, text::is_digit);
  return text::quick_hash(letters);
}

}  // namespace ctxfold::fold
