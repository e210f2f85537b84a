// Build, test, install and service logs.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_log(const Document& document, const Request& request);

}  // namespace ctxfold::fold
