// Rates records by their fields and chooses which to show, for JSON arrays and tables alike.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::fold {

struct Row {
  uint32_t shape = 0;     // equal for rows that tell the same story
  float oddness = 0;      // 1 or more for an outlier
  bool required = false;  // an error or a query match: always kept, outside the budget
  bool fails = false;
  bool is_routine = true;  // select_records() decides
  uint8_t status = 0;      // numbers what sets the row apart, if that can be named

  bool is_outlier() const { return oddness > 0; }
};

struct Selection {
  std::vector<bool> kept;
  std::string trace;
};

// The name and the value come without quotes.
using FieldVisitor =
    std::function<void(uint64_t column, std::string_view name, std::string_view value)>;

struct RatedRecords {
  struct Status {
    std::string_view column;
    std::string_view value;
    bool operator==(const Status&) const = default;
  };
  std::vector<Row> rows;
  std::vector<Status> statuses{{}};  // by Row::status; the first stands for none

  // Counts the failing and unusual rows among some that are left out, by status where they have
  // one: "STATUS: 12 × Pending, 3 × Evicted". Empty if there are none.
  std::string describe(size_t begin, size_t end) const;
};

// Gives records the same shape if they have the same columns and agree in those that hold
// categories, and sets their oddness and status. `fields` is called twice for each record.
RatedRecords rate_records(size_t count,
                          const std::function<void(size_t record, const FieldVisitor&)>& fields);

// Whether a field reports a failure, by its words or by its name: "status": 503, "ok": false.
// Both come without quotes.
bool reports_failure(std::string_view name, std::string_view value);

// The required rows and up to `ceiling` others, with a run of records at each end, which shows
// their order, and with all outliers where they are few: within half the ceiling, or rare and
// within `most_outliers`. If they are too many for that, those with a status may still be few
// enough. It sets `required` in the rows that it insists on, and clears `is_routine` in those that
// something rare sets apart.
Selection select_records(std::span<Row> rows, size_t ceiling, size_t most_outliers = 0);

inline constexpr size_t kMostMatchesOfARareTerm = 12;

// Requires the rows that fail, then those that match the query, given their hits(). Where they are
// more than `room`, or too common to set rows apart, a `sample` of their kinds says as much as all.
// Returns the room that is left.
size_t require_evidence(std::span<Row> rows, const std::vector<uint64_t>& hits, size_t room,
                        size_t sample);

// Equal for texts that differ only in their digits.
uint32_t shape_of_text(std::string_view text);

}  // namespace ctxfold::fold
