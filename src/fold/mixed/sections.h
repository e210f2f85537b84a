#pragma once

#include <vector>

#include "fold/document.h"

namespace ctxfold::fold {

// Cuts a document around its JSON values, patches and HTML pages, and at the lines that people and
// tools put between outputs: "==> a.json <==", "--- tests ---", "$ ls", code fences. The ranges
// cover the document. None if it has no such place near its top, or very many.
std::vector<text::LineRange> split_sections(const Document& document);

}  // namespace ctxfold::fold
