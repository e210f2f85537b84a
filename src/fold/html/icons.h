// Elements that say something without text: images, icons and check boxes.
#pragma once

#include <string>

#include "fold/html/dom.h"

namespace ctxfold::fold {

// "[x]" or "[ ]" for a check box, and "![label]" for a labelled image or icon. Empty for all else.
// In a table or a list, an icon without a label may be a yes or a no, so with `is_entry` it is
// named after its class or file.
std::string sign_of(const HtmlNode& element, bool is_entry);

}  // namespace ctxfold::fold
