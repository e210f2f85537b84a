#pragma once

#include "formats/json_spans.h"
#include "text/json_tree.h"

namespace ctxfold::serve {
using formats::JsonSpan, formats::locate_json, formats::without_lone_surrogates;
using text::skip_json_filler;
inline constexpr size_t kDeepestJson = text::JsonTree::kDeepest;
}  // namespace ctxfold::serve
