#pragma once

#include <vector>

#include "fold/document.h"
#include "history/transcript.h"

namespace ctxfold::history {

// A part of a file that an edit would stay within: a declaration, or a stretch of a long one.
struct Region {
  text::LineRange lines;
  std::string_view declared_name;
};

struct Layout {
  // The lines that say best what a result was, the most telling first: a file's declarations, a
  // text's headings, a diff's files, a command's totals and errors.
  std::vector<size_t> landmarks;
  std::vector<Region> regions;  // cover the body of a file read; none for other results
};

// `document` holds the result's lines, or those of its stored original.
Layout find_layout(const Result& result, const fold::Document& document);

}  // namespace ctxfold::history
