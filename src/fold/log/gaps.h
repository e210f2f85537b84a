#pragma once

#include "fold/draft.h"
#include "fold/log/selection.h"

namespace ctxfold::fold {

// The chosen lines without the log's prefix, and between them gaps that say what they hold: how
// many of their lines are alike, and how many report errors or warnings or have unusual numbers.
Draft draft_of(const LineSelection& selection);

}  // namespace ctxfold::fold
