// Unified diffs: exact unless they are very large or hold generated files.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_diff(const Document& document, const Request& request);

}  // namespace ctxfold::fold
