#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/lines.h"

namespace ctxfold::store {

// The lines that hold `query`, regardless of case, width and colours. If none holds it whole, those
// that hold the most of its words.
std::vector<size_t> search_lines(const text::Lines& lines, std::string_view query);

// `line`, or if it is longer than `bytes`, the part where the query or one of its words stands.
std::string around_match(std::string_view line, std::string_view query, size_t bytes);

}  // namespace ctxfold::store
