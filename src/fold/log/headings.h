// What gives a line of a log its meaning: its file, section, test, table header or step.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fold/log/blocks.h"
#include "fold/log/templates.h"
#include "text/lines.h"

namespace ctxfold::fold {

// Headings are found by structure alone. A line stands under
//   - the nearest line above it that is indented less,
//   - a title that is decorated or underlined, as in "=== tests ===",
//   - a line whose like keep coming back, one at a time, between other lines,
//   - the last line of progress, such as "Compiling x", shortly before it,
//   - the line that opens its paragraph or its diagnostic, and
//   - the start of its CI step.
// Where that is in doubt a line counts as a heading, since one too many costs only a line.
class Headings {
 public:
  Headings(const TemplatedLog& log, std::span<const DiagnosticBlock> blocks);

  // The line directly above this one in the outline.
  std::optional<size_t> parent(size_t line) const {
    return parents_[line] == line ? std::nullopt : std::optional<size_t>(parents_[line]);
  }
  // Each step that ended with an error or an exit status other than zero, from its first line to
  // that report. A job has logged its set-up and goes on to log its clean-up, but neither is why it
  // failed. Empty for a log without steps.
  std::vector<text::LineRange> failed_steps() const;
  // The lines to show with this one, innermost first.
  std::vector<size_t> of(size_t line) const;

 private:
  const TemplatedLog& log_;
  std::vector<uint32_t> parents_;  // a line without one names itself
  std::vector<uint32_t> steps_;
};

}  // namespace ctxfold::fold
