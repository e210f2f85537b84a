// What a single line of a log is, judged from its text alone.
#pragma once

#include <cstdint>
#include <string_view>

#include "fold/signals.h"
#include "text/strings.h"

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
  kResult,    // what a benchmark or a coverage tool measured
  kTotal,     // the runner's own counts, verdict or exit status
};

enum class ExitReport : uint8_t { kNone, kSuccess, kFailure };

struct LineTraits {
  LineKind kind = LineKind::kOther;
  Severity severity = Severity::kNone;
  bool machine_made = false;     // has a form that logs have, and source code and prose do not
  bool is_entry = false;         // starts with a time, a level or the like
  bool is_only_located = false;  // its severity comes from naming a place, and from no word
  bool is_numbered = false;      // as runners number the failures that they report: "3) "
  bool opens_step = false;       // by a CI service's mark
  bool is_command = false;       // echoed behind a prompt
  ExitReport exit = ExitReport::kNone;
};

LineTraits classify_line(std::string_view line);

// Whether a CI service starts a step here, with its script up to "##[endgroup]".
inline bool starts_script(std::string_view line) {
  return line.starts_with('#') &&
         line.starts_with("##[group]Run ");  // the first test spares a call
}

// The status in a line of an access log, as in `HTTP/1.1" 404`, if it is 400 or more.
std::string_view failed_request_status(std::string_view line);

// The line after its timestamps, levels and task labels. Its indentation stays.
std::string_view message_of(std::string_view line);

// Whether a line has words of its own around its numbers, ids and paths.
bool is_sentence(std::string_view line);

LineKind kind_of(std::string_view text);

// "a.c:3:5: ", "a.py:3: ", "a.ts(3,5): ", "a.ts:3:5 - " or "A.java:[3,5] ".
bool starts_with_location(std::string_view text);
// Whether the text opens with a line's number and one of the `bars`, as in "> 12 | x".
bool has_gutter(std::string_view text, text::Phrases bars);
bool is_progress(std::string_view text);
bool is_frame(std::string_view text);

}  // namespace ctxfold::fold
