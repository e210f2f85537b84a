// Changes to a JSON file with comments that keep its layout, line ends and every other byte.
#pragma once

#include <string>
#include <string_view>

#include "formats/json_spans.h"

namespace ctxfold::install {

// `item` is JSON: an element for an array, or `"key": value` for an object.
std::string append_item(std::string_view json, const formats::JsonSpan& container,
                        std::string_view item);

// Undoes append_item. Comments beside the item stay.
std::string remove_item(std::string_view json, const formats::JsonSpan& container, size_t index);

}  // namespace ctxfold::install
