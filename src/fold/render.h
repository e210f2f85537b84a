// The one place where views are written.
#pragma once

#include <string>
#include <string_view>

#include "fold/document.h"
#include "fold/draft.h"

namespace ctxfold::fold {

// Opens the mark for lines that equal the one before.
inline constexpr std::string_view kRepeatOpening = "[the same line ";

// The view without its marker. It ends with a newline unless it is empty.
std::string render(const Document& document, const Draft& draft);

// "line 7" or "lines 7-12", numbered for retrieval.
std::string name_lines(const Document& document, text::LineRange range);

// "[… lines 7-12: note]", for a recoding that leaves something out in the middle of its text.
std::string gap_mark(const Document& document, text::LineRange range, std::string_view note = {});

}  // namespace ctxfold::fold
