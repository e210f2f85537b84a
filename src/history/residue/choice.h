#pragma once

#include <span>
#include <vector>

#include "history/batches/chances.h"
#include "history/residue/residue.h"

namespace ctxfold::history {

// The lines of a result that stay in sight.
struct Choice {
  std::vector<bool> kept;
  std::vector<Names::Id> kept_names;
  size_t tokens = 0;
  double expected_needs = 0;  // of what goes out of sight
};

// Keeps the `pinned` lines, the essentials, some of the outline, and each unit whose chance of
// being needed, times `tokens_per_need`, is above its size. A kept line keeps its headings. A
// result that is already folded only loses lines. `names` must no longer count this result's
// copies.
Choice choose_lines(const FoldableResult& foldable, const Names& names, const Chances& chances,
                    double tokens_per_need, std::span<const text::LineRange> pinned = {});

}  // namespace ctxfold::history
