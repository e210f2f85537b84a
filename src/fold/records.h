// Rates records by their fields, for JSON arrays and tables alike.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "fold/rows.h"

namespace ctxfold::fold {

using FieldVisitor = std::function<void(uint64_t column, std::string_view value)>;

// Gives records the same shape if they have the same columns and agree in those that hold
// categories. An outlier has a rare category, a rare column, or a number far from its column's
// mean. `fields` is called twice for each record.
std::vector<Row> rate_records(
    size_t count, const std::function<void(size_t record, const FieldVisitor&)>& fields);

// select_rows(), but with a run of records at each end, which shows their order, and with all
// outliers where they are few: within half the ceiling, or rare and within `most_outliers`.
Selection select_records(std::vector<Row> rows, size_t ceiling, size_t most_outliers = 0);

// Beyond these numbers, outliers, query matches and failures no longer set records apart, and a
// sample of them says as much as all.
constexpr size_t most_rare_records(size_t records) { return records / 20; }
constexpr size_t most_telling_failures(size_t records) { return records / 4; }

// Whether a field reports a failure, by its words or by its name: "status": 503, "ok": false.
// Both come without quotes.
bool reports_failure(std::string_view name, std::string_view value);

// Equal for texts that differ only in their digits.
uint64_t shape_of_text(std::string_view text);

}  // namespace ctxfold::fold
