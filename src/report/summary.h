// Counts summed and set out, alike for live statistics and for replays.
#pragma once

#include <boost/json/object.hpp>
#include <optional>
#include <span>
#include <string>

#include "store/counts.h"

namespace ctxfold::report {

// To one decimal. Empty if `whole` is 0.
std::optional<double> percent(double part, double whole);
// Negative where ctxfold costs more.
std::optional<double> saved_percent(int64_t without, int64_t with);
boost::json::value or_null(std::optional<double> number);

store::Figures total(const store::Counts& counts);

// Every figure, and the rates that follow from them.
boost::json::object describe(const store::Figures& figures);
// The total, with the lists "byDay", "byHost", "byTool" and "byStrategy".
boost::json::object describe(const store::Counts& counts);
// One conversation's requests as columns. An extra turn is merged into the request before it.
boost::json::object describe_series(std::span<const store::RequestRecord> requests);

// The same lists as tables, each after a blank line.
std::string breakdown_text(const store::Counts& counts);

}  // namespace ctxfold::report
