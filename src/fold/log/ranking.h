#pragma once

#include <vector>

#include "fold/log/blocks.h"

namespace ctxfold::fold {

inline constexpr size_t kLongestBlock = 100;  // lines; the middle of a longer one is left out
inline constexpr size_t kBlocksPerTemplate = 3;

struct Ranking {
  std::vector<DiagnosticBlock> novel;    // the first few of each template, the most telling first
  std::vector<DiagnosticBlock> similar;  // further ones, which differ in names or numbers, in order
};

// The last errors are the runner's summary and the first is often the cause, so blocks are ranked
// from both ends inwards, two from the end for each from the start. Exact repeats are dropped.
Ranking rank_blocks(const TemplatedLog& log, const std::vector<const DiagnosticBlock*>& chosen);

}  // namespace ctxfold::fold
