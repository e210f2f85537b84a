// The steps of a job, as GitHub Actions marks them in a log.
#pragma once

#include <vector>

#include "fold/log/templates.h"
#include "text/lines.h"

namespace ctxfold::fold {

// Each step that reported an error, from its header to its last error. A job goes on to log its
// clean-up, and has logged its set-up, but neither is why it failed. Empty for other logs.
std::vector<text::LineRange> find_failed_steps(const TemplatedLog& log);

}  // namespace ctxfold::fold
