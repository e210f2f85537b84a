// Counts summed and set out, alike for live statistics and for replays.
#pragma once

#include <boost/json/object.hpp>
#include <span>
#include <string>
#include <string_view>

#include "ctxfold/figures.h"

namespace ctxfold::report {

// The bills and the requests.
boost::json::object describe_briefly(const Figures& figures);
// Every figure, and the rates that follow from them.
boost::json::object describe(const Figures& figures);
// The total, with the lists "billByPart", "byDay", "byHost", "byTool" and "byStrategy".
boost::json::object describe(const Counts& counts);
// One conversation's requests as columns. An extra turn is merged into the request before it.
boost::json::object describe_chart(std::string_view name, std::string_view title,
                                   const Figures& sums, std::span<const RequestRecord> requests);

// A table with a row for each day or each host.
std::string bills_text(const Counts& counts, std::string CountKey::* name,
                       const std::string& heading);
// The parts of the bill, the tools and the strategies as tables, each after a blank line.
std::string breakdown_text(const Counts& counts);

}  // namespace ctxfold::report
