// Kompress: drops single words. It can change what a text means, so it runs only on request.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fold/draft.h"
#include "fold/request.h"

namespace ctxfold::fold {

// Both run from 0 to 1. A word's score is keep * (0.5 + 0.5 * span).
struct WordScore {
  double keep;  // how much the word itself is needed
  double span;  // how much the words around it are
};

class WordScorer {
 public:
  virtual ~WordScorer() = default;
  // One score for each word of a chunk.
  virtual std::vector<WordScore> score(std::span<const std::string_view> chunk) const = 0;
};

// Rules, not a trained model: function words and words that repeat within the chunk score low.
class HeuristicScorer final : public WordScorer {
 public:
  std::vector<WordScore> score(std::span<const std::string_view> chunk) const override;
};

// Empty if the text has too few words, or if none or all of them would stay.
std::optional<Draft> kompress(const Document& document, const KompressSettings& settings,
                              const WordScorer& scorer);

}  // namespace ctxfold::fold
