// Which lines of a log may go although the host would show them.
#pragma once

#include <span>
#include <vector>

#include "fold/log/blocks.h"
#include "fold/log/selection.h"
#include "fold/request.h"

namespace ctxfold::fold {

// What is known of the run that wrote a log.
struct RunOutcome {
  RunOutcome(const LineSelection& selection, std::span<const DiagnosticBlock> blocks,
             const Request& request);

  bool is_in_focus(size_t line) const;
  bool matters(const DiagnosticBlock& block) const {
    return block.severity == Severity::kError || is_in_focus(block.headline);
  }

  std::vector<text::LineRange> focus;  // the steps that failed, or else the whole log
  bool has_steps;
  bool failed;
  bool has_tests = false;
  bool warnings_fail = false;
  bool has_many_steps = false;   // passing tests and lines of progress
  bool is_for_warnings = false;  // it reports little else, as a linter's does, or failed on them
};

struct Routine {
  // By line, among those that the host would show: whether it is one of many that differ in
  // nothing that matters. Those are passing tests, progress, a service's entries, warnings of one
  // kind, framework frames, and what was said before. A value that was printed never is.
  std::vector<bool> lines;
  // By line, among all: whether it is a framework's frame or only says something again.
  std::vector<bool> adds_nothing;
  size_t repeats = 0;  // the routine blocks whose places a view will list
};

// It marks the repeats among the blocks.
Routine find_routine(const LineSelection& selection, std::span<DiagnosticBlock> blocks,
                     const RunOutcome& run, const Request& request);

}  // namespace ctxfold::fold
