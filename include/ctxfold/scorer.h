// Lets a program rate words for Kompress, the prose strategy that drops single words. It is used
// only where the options ask for Kompress.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace ctxfold {

// Both run from 0 to 1. A word's score is keep * (0.5 + 0.5 * span).
struct WordScore {
  double keep = 0;  // how much the word itself is needed
  double span = 0;  // how much the words around it are
};

// Returns one score for each word of a chunk, in order. The words are valid during the call only.
// Chunking, the threshold or target ratio, and the words that are always kept stay the engine's.
//
// It may be called from several threads at once. If it throws, or returns the wrong number of
// scores or one outside 0 to 1, the output is sent unchanged.
using Scorer = std::function<std::vector<WordScore>(std::span<const std::string_view> chunk)>;

}  // namespace ctxfold
