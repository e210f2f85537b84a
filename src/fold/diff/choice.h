// Which lines of a diff to show.
#pragma once

#include <span>
#include <vector>

#include "fold/diff/patch.h"
#include "fold/request.h"

namespace ctxfold::fold {

// Longer lines are clipped in a very large diff.
inline constexpr size_t kWidestDiffLine = 1'000;

// Every change stays, but for those in generated files. A very large diff is cut to 20 files and
// 10 hunks of each, taking first what touches errors or security, then what matches the query,
// then what changes most. Lines outside the files' patches always stay.
std::vector<bool> choose_diff_lines(const Document& document, const Request& request,
                                    std::span<const FilePatch> files);

}  // namespace ctxfold::fold
