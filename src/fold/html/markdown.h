#pragma once

#include <vector>

#include "fold/html/blocks.h"

namespace ctxfold::fold {

// A page's title and main content as Markdown, in order.
std::vector<PageBlock> page_blocks(const HtmlNode& root);

}  // namespace ctxfold::fold
