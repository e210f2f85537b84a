// Words that mark trouble, in any tool's output.
#pragma once

#include <cstdint>
#include <string_view>

namespace ctxfold::fold {

enum class Severity : uint8_t {
  kNone,
  kWarning,
  kTrouble,  // a sentence speaks of a failure: "retrying after error", "cannot open"
  kError,    // the line is labelled as one: "error:", "FAILED", "TypeError: ..."
};

// What the words of one line or value report. Names ("error_handler.c", "testFailure") and zero
// counts ("0 failed", "errors: 0") report nothing.
Severity severity_of(std::string_view line);

// Whether a line of code raises an error or deals with security, by the words in its names too.
bool touches_risk(std::string_view code);

}  // namespace ctxfold::fold
