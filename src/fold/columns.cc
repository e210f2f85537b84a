#include "fold/columns.h"

#include <algorithm>
#include <utility>

#include "fold/signals.h"
#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kFewestForOutliers = 20;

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

}  // namespace

Column::Column(std::string_view name, size_t records)
    : name_(name),
      records_(records),
      names_status_(text::is_one_of(text::lowercase(last_word(name)),
                                    "status state phase level severity result outcome conclusion "
                                    "health verdict statuscode ok success")) {}

size_t Column::most_categories() const { return names_status_ ? 32 : 12; }

void Column::count(std::string_view value) {
  if (categories_.size() <= most_categories()) {
    const auto known = std::ranges::find(categories_, value, &Category::value);
    known == categories_.end() ? categories_.push_back({value, 1}) : void(++known->count);
  }
  ++values_;
  const std::optional<double> number = magnitude_of(value);
  if (number && NumberSpread::is_sampled(numbers_++, records_)) sample_.push_back(*number);
}

void Column::close() {
  for (const Category& category : categories_) commonest_ = std::max(commonest_, category.count);
  spread_.emplace(std::move(sample_));
}

bool Column::holds_categories() const {
  return categories_.size() <= most_categories() && 4 * categories_.size() <= values_;
}

size_t Column::count_of(std::string_view value) const {
  return std::ranges::find(categories_, value, &Category::value)->count;
}

bool Column::is_exception(std::string_view value) const {
  if (!holds_categories()) return false;
  const size_t count = count_of(value);
  if (names_status_) return count < commonest_ || reports_failure(name_, value);
  return 10 * commonest_ >= 8 * values_ && 10 * count <= values_;
}

double Column::oddness(std::string_view value) const {
  const std::optional<double> number = numbers_ > 0 ? magnitude_of(value) : std::nullopt;
  if (holds_categories()) {
    const size_t count = count_of(value);
    const bool stands_out = is_exception(value) && 10 * count <= values_;
    if (!stands_out && !is_rare(count, values_)) return is_rare(values_, records_) ? 1 : 0;
    return std::max(1.0, number && spread_ ? spread_->oddness(*number) : 0);
  }
  if (is_rare(values_, records_)) return 1;
  if (numbers_ < kFewestForOutliers || 2 * numbers_ < values_) return 0;
  // NaN, a blank or a second table's header.
  if (!number) return is_rare(values_ - numbers_, values_) ? 2 : 0;
  return spread_ ? spread_->oddness(*number) : 0;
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
