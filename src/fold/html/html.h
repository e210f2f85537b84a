// Whole HTML documents: the main content as Markdown, with its headings, links, code and tables.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

std::unique_ptr<Content> recognise_html(const Document& document, const Request& request);

// Whether a document starts here, judging by a few bytes.
bool starts_like_html(std::string_view text);

}  // namespace ctxfold::fold
