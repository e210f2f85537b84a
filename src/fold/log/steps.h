// The steps of a job, as CI services mark them in a log.
#pragma once

#include <cstddef>
#include <vector>

#include "fold/log/templates.h"
#include "text/lines.h"

namespace ctxfold::fold {

// Whether a step starts here: a command is echoed, or the log's label changes.
bool starts_step(const TemplatedLog& log, size_t line);

// Each step that ended with an error or an exit status other than zero, from its first line to that
// report. A job has logged its set-up and goes on to log its clean-up, but neither is why it
// failed. Empty for a log without steps.
std::vector<text::LineRange> find_failed_steps(const TemplatedLog& log);

}  // namespace ctxfold::fold
