// Prose: whole sentences by default; single words or both ends on request.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_prose(const Document& document, const Request& request);

}  // namespace ctxfold::fold
