// JSON as a model reads it: without whitespace, and with arrays of like objects as tables.
//
//   {"total":3,"items":[3 rows of {"id":?,"kind":"pod","owner":{"name":?}}
//   1,"ana"
//   2,null
//   3,
//   ]}
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fold/document.h"
#include "fold/json/layout.h"

namespace ctxfold::fold {

struct JsonView {
  std::string text;
  bool has_table = false;
  bool has_gap = false;
  std::vector<text::LineRange> omitted;  // as in a draft
  std::string trace;
};

// Writes a value of the document's tree. JsonTree::kStream is written one value a line.
JsonView write_notation(const Document& document, const JsonTree& tree, JsonTree::Id root,
                        const JsonEvidence& evidence, const JsonLimits& limits);

// The compact JSON that a view without gaps stands for, with commas between top-level values.
std::optional<std::string> read_notation(std::string_view view);

}  // namespace ctxfold::fold
