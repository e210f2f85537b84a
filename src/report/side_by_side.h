// An original and its view, lined up.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::report {

// The views point into the texts that were aligned.
struct Row {
  size_t line = 0;  // in the original, from 1; 0 where only the view has something
  std::string_view original;
  std::optional<std::string_view> view;
  bool kept = false;    // the view has this line as it is
  size_t left_out = 0;  // the row stands for this many lines, and holds none
};

// Every line of both texts, in order.
std::vector<Row> align(std::string_view original, std::string_view view);

// Replaces the middle of each long run of lines that are only in the original with one row.
std::vector<Row> shorten_runs(const std::vector<Row>& rows, size_t lines_at_each_end);

// Two columns that fit `width` together. Long lines wrap, and a "-" marks those not kept.
// The original's first line is shown as `first_number`.
std::string side_by_side_text(const std::vector<Row>& rows, int64_t first_number, size_t width);

}  // namespace ctxfold::report
