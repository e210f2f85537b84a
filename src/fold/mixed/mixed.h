// The output of several commands, or data under a few lines of text: each section is folded by the
// strategy for its own kind.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_mixed(const Document& document, const Request& request);

}  // namespace ctxfold::fold
