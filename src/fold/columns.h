// What the values of one field have in common across many records.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "fold/numbers.h"

namespace ctxfold::fold {

// It refers to the name and the values, which come without quotes.
class Column {
 public:
  Column(std::string_view name, size_t records);

  // Each value is counted, then the column is closed, and only then may it be asked.
  void count(std::string_view value);
  void close();

  std::string_view name() const { return name_; }
  bool holds_categories() const;
  // Whether its name says that it tells how each record fared.
  bool holds_statuses() const { return names_status_ && holds_categories(); }
  // Whether the value is a category that a reader would not assume of a row that is left out.
  bool is_exception(std::string_view value) const;
  // 1 or more for a rare category, a rare column or a number far from the others; else 0.
  double oddness(std::string_view value) const;

 private:
  struct Category {
    std::string_view value;
    size_t count;
  };
  size_t most_categories() const;
  size_t count_of(std::string_view value) const;

  std::string_view name_;
  size_t records_;
  bool names_status_;
  std::vector<Category> categories_;
  size_t commonest_ = 0;
  size_t values_ = 0;
  size_t numbers_ = 0;
  std::vector<double> sample_;
  std::optional<NumberSpread> spread_;
};

// Whether a field reports a failure, by its words or by its name: "status": 503, "ok": false.
// Both come without quotes.
bool reports_failure(std::string_view name, std::string_view value);

}  // namespace ctxfold::fold
