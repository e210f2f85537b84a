// What a single line of a log is, judged from its text alone.
#pragma once

#include <cstdint>
#include <string_view>

#include "fold/signals.h"

namespace ctxfold::fold {

enum class LineKind : uint8_t {
  kBlank,
  kOther,
  kPass,      // a test that passed, was skipped or started
  kProgress,  // downloading, compiling, installing
  kFrame,     // a stack frame
  kDetail,    // continues a diagnostic: a note, quoted source, an assertion's sides
  kSection,   // opens a failure's report, which runs to the next rule or section
  kRule,      // a horizontal line, with or without a title
  kScript,    // the echo of what a CI step is about to run
  kTotal,     // the runner's own counts, verdict or exit status
};

struct LineTraits {
  LineKind kind = LineKind::kOther;
  Severity severity = Severity::kNone;
  bool machine_made = false;  // has a form that logs have, and source code and prose do not
};

LineTraits classify_line(std::string_view line);

// Whether a CI service starts a step here. What follows, up to "##[endgroup]", is the step's
// script.
inline bool starts_step(std::string_view line) { return line.starts_with("##[group]Run "); }

// The line after its timestamps, levels and task labels. Its indentation stays.
std::string_view message_of(std::string_view line);

}  // namespace ctxfold::fold
