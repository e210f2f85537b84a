// Checks a view against its original, by reading it as a model would.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fold/pipeline.h"
#include "text/lines.h"

namespace ctxfold::testing {

inline constexpr std::string_view kMarkOpening = "[… line";

struct Reading {
  std::vector<size_t> tracers;  // see samples.h
  std::vector<text::LineRange> marks;
};

Reading read_view(std::string_view text);

// Each of these returns the first fault that it finds, or nothing.

// Every mark names lines that exist, and a lossless view has none.
std::string check_marks(const fold::Document& document, const fold::Outcome& outcome);

// Every tracer is shown, in order, or lies in the lines of a mark.
std::string check_tracers(const fold::Document& document, const fold::Outcome& outcome);

// Read from the top, the lines and marks of a lossy view give every line of the document once.
// Strategies that re-encode always pass.
std::string check_verbatim_lines(const fold::Document& document, const fold::Outcome& outcome);

}  // namespace ctxfold::testing
