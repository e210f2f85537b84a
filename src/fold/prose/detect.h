#pragma once

#include "fold/document.h"

namespace ctxfold::fold {

// Whether samples of the document read like sentences, in any language.
bool is_prose(const Document& document);

}  // namespace ctxfold::fold
