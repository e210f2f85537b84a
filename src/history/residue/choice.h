#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <span>
#include <vector>

#include "history/residue/residue.h"
#include "history/staleness/liveness.h"

namespace ctxfold::history {

// The lines of a result that stay in sight.
struct Choice {
  std::vector<bool> kept;
  std::vector<Names::Id> kept_names;
  size_t tokens = 0;
  double expected_needs = 0;  // of what goes out of sight
};

// The digests of passages.
using PassageSet = boost::unordered_flat_set<uint64_t>;

// What the conversation says about the lines that the agent may come back for. `names` must no
// longer count the copies in the result that is folded.
struct Evidence {
  const Transcript& transcript;
  const Liveness& liveness;
  const Names& names;
  // These passages stand in a later result too, so they will not be edited from this one.
  const PassageSet& weighed_already;
};

// Keeps the `pinned` lines, the essentials, some of the outline, and each unit whose chance of
// being needed, times `tokens_per_need`, is above its size. A kept line keeps its headings. A
// result that is already folded only loses lines.
Choice choose_lines(const FoldableResult& foldable, const Evidence& evidence,
                    double tokens_per_need, std::span<const text::LineRange> pinned = {});

}  // namespace ctxfold::history
