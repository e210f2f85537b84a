// The parts of a result that make sense on their own.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "fold/document.h"
#include "history/transcript.h"

namespace ctxfold::history {

// A whole thought: a function or a stretch of a long one, a paragraph, a hunk, a match, a path.
struct Passage {
  text::LineRange lines;
  std::string_view declared_name;
};

struct Layout {
  static constexpr uint32_t kNoHeading = UINT32_MAX;

  text::LineRange body;           // between the tool's header and its footer
  std::vector<Passage> passages;  // cover the body
  // The lines that say best what a result was, the most telling first: a file's declarations, a
  // text's headings, a diff's files, a command's errors.
  std::vector<size_t> outline;
  // The runner's totals and the host's remarks.
  std::vector<text::LineRange> essentials;
  // For each line, the one that it stands under: its function, class, file, section or header row.
  std::vector<uint32_t> headings;
  bool is_file = false;
  bool reports_failure = false;
};

// `document` holds the result's lines, or those of its stored original.
Layout find_layout(const Result& result, const fold::Document& document);

}  // namespace ctxfold::history
