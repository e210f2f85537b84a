#pragma once

#include <vector>

#include "fold/code/language.h"
#include "fold/document.h"

namespace ctxfold::fold {

// The languages that a document may be written in, likeliest first, by how some of its lines start.
// None for most other text. Only a parse can tell for sure.
std::vector<Language> guess_languages(const Document& document);

}  // namespace ctxfold::fold
