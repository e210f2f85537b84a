// Tables: the header, the rows that stand out, and a sample of the rest.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_table(const Document& document, const Request& request);

}  // namespace ctxfold::fold
