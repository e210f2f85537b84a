#pragma once

#include <string>

#include "fold/log/selection.h"
#include "fold/request.h"

namespace ctxfold::fold {

// Chooses the lines of a log to show, and returns counts for the debug trace.
//
// Totals, both ends, diagnostics, outliers and query matches come first. What happens to the rest
// depends on what is known. If the run failed, the host would cut the log or the user asked for
// less, its rarest lines are shown. Otherwise every line stays that is not known to be noise.
// `is_log_like` says that the text has the form of a log, whatever command printed it.
std::string select_evidence(LineSelection& selection, const Request& request, bool is_log_like);

}  // namespace ctxfold::fold
