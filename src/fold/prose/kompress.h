// Kompress: drops single words. It can change what a text means, so it runs only on request.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ctxfold/scorer.h"
#include "fold/draft.h"
#include "fold/request.h"

namespace ctxfold::fold {

// The built-in scorer. It is rules, not a trained model: function words and words that repeat
// within the chunk score low.
std::vector<WordScore> score_by_rules(std::span<const std::string_view> chunk);

// Empty if the text has too few words, or if none or all of them would stay. Throws
// std::runtime_error if the scorer fails or breaks its contract.
std::optional<Draft> kompress(const Document& document, const KompressSettings& settings,
                              const Scorer& scorer);

}  // namespace ctxfold::fold
