// Tells a page's content from what surrounds it.
#pragma once

#include "fold/html/dom.h"

namespace ctxfold::fold {

// Navigation, banners, footers, controls and hidden parts.
bool is_furniture(const HtmlNode& element);

// The element that the page marks as its content, if that holds much of its text; else null.
const HtmlNode* find_main_content(const HtmlNode& root);

}  // namespace ctxfold::fold
