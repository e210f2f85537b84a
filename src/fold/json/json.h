// JSON: without whitespace and with like objects as tables; when large, cut down to its evidence
// and a sample. No value is respelled.
#pragma once

#include "fold/strategy.h"

namespace ctxfold::fold {

// One array or object.
std::unique_ptr<Content> recognise_json(const Document& document, const Request& request);
// Several, one a line or one after another as jq prints them.
std::unique_ptr<Content> recognise_ndjson(const Document& document, const Request& request);

// Whether an array or object could start here, judging by a few bytes.
bool starts_like_json(std::string_view text);

}  // namespace ctxfold::fold
