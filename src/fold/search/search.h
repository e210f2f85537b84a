// Search results and file lists: each path once, each match with its own line number.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_search(const Document& document, const Request& request);

}  // namespace ctxfold::fold
