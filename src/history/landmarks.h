#pragma once

#include <vector>

#include "fold/document.h"
#include "history/transcript.h"

namespace ctxfold::history {

// The lines that say best what a result was, the most telling first: a file's declarations, a
// text's headings, a diff's files, a command's totals and errors. `document` holds its lines.
std::vector<size_t> find_landmarks(const Result& result, const fold::Document& document);

}  // namespace ctxfold::history
