// Source code that is not a file read: all declarations, without the bodies of routine functions.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_code(const Document& document, const Request& request);

}  // namespace ctxfold::fold
