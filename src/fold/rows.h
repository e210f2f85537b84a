// Chooses which rows of a long sequence to show: JSON records or table rows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ctxfold::fold {

struct Row {
  uint64_t shape = 0;     // equal for rows that tell the same story
  float oddness = 0;      // 1 or more for an outlier
  bool required = false;  // an error or a query match: always kept, outside the budget
  bool fails = false;
  uint8_t status = 0;  // numbers what sets the row apart, if that can be named; see records.h

  bool is_outlier() const { return oddness > 0; }
};

struct Selection {
  std::vector<bool> kept;
  std::string trace;
};

// Keeps the required rows, then up to `ceiling` others: both ends, the oddest outliers, one of each
// shape from the rarest up, and an even spread. The more the rows repeat, the less of the ceiling
// is used.
Selection select_rows(std::span<const Row> rows, size_t ceiling);

}  // namespace ctxfold::fold
