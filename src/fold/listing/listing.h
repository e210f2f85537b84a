// Any other lines: a listing, a history, help, a report. They are an answer, and arrive whole
// unless the host would cut them. Then both ends stay, and the lines that stand out between them.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_listing(const Document& document, const Request& request);

}  // namespace ctxfold::fold
