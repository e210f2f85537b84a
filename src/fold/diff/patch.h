// The files and hunks of a unified diff.
#pragma once

#include <string_view>
#include <vector>

#include "fold/document.h"

namespace ctxfold::fold {

struct Hunk {
  text::LineRange lines;  // from its "@@" line on
  size_t columns = 1;     // of signs; a merge has one for each parent

  bool is_change(std::string_view line) const {
    return line.substr(0, columns).find_first_of("+-") != std::string_view::npos;
  }
};

struct FilePatch {
  std::string_view path;
  text::LineRange lines;  // its header and hunks
  std::vector<Hunk> hunks;
};

inline bool is_hunk_header(std::string_view line) {
  return line.starts_with("@@ -") || line.starts_with("@@@ -");
}
bool starts_file_patch(const Document& document, size_t line);

// The patch of one file, from a line that starts one or that is a hunk's header. A hunk that was
// cut short ends at the first line that cannot be part of it.
FilePatch read_file_patch(const Document& document, size_t line);

// The patches of a document that is a diff; none for any other. One that a `failed` command
// printed is more likely to be part of a test's report.
std::vector<FilePatch> read_diff(const Document& document, bool failed);

// Lockfiles, minified bundles, snapshots and whatever says that a tool wrote it.
bool is_generated(const Document& document, const FilePatch& file);

}  // namespace ctxfold::fold
