#pragma once

#include "text/json_tree.h"

namespace ctxfold::fold {
using text::json_string_length, text::JsonTree, text::without_quotes;
}  // namespace ctxfold::fold
