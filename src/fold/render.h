// The one place where views are written.
#pragma once

#include <string>
#include <string_view>

#include "fold/document.h"
#include "fold/draft.h"

namespace ctxfold::fold {

// The view without its marker. It ends with a newline unless it is empty.
std::string render(const Document& document, const Draft& draft);

// "[… lines 7-12: note]", for a recoding that leaves something out in the middle of its text.
std::string gap_mark(const Document& document, text::LineRange range, std::string_view note = {});

}  // namespace ctxfold::fold
