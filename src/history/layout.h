#pragma once

#include <future>
#include <vector>

#include "fold/code/outline.h"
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

using Outline = std::future<std::vector<fold::Declaration>>;

// The declarations in a file read; not valid() for any other result. Parsing is slow, and with
// std::launch::async it is done on another thread while the agent goes on.
Outline start_outline(const Result& result, std::launch policy);

// `document` holds the result's lines, or those of its stored original.
Layout find_layout(const Result& result, const fold::Document& document, Outline outline);

}  // namespace ctxfold::history
