// What a single word of prose is worth, and Kompress, which drops words by that.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ctxfold/scorer.h"
#include "fold/draft.h"
#include "fold/request.h"

namespace ctxfold::fold {

// A fact that no reader could guess back: a number, a name in capitals or camelCase, a path, a file
// name, a flag or code. `word` may have punctuation around it.
bool is_fragile(std::string_view word);

enum class WordKind {
  kContent,
  kFunction,  // "the", "of", "which"
  kNegation,  // "not", "unless": dropping one reverses a statement
  kCaution,   // "must", "warning", "deprecated"
};

// Knows English.
WordKind kind_of_word(std::string_view word);

// Removes and returns the next run of characters that are not spaces; empty at the end.
std::string_view consume_word(std::string_view& text);

// The built-in scorer. It is rules, not a trained model: function words and words that repeat
// within the chunk score low.
std::vector<WordScore> score_by_rules(std::span<const std::string_view> chunk);

// It can change what a text means, so it runs only on request. Empty if the text has too few words,
// or if none or all of them would stay. Throws std::runtime_error if the scorer fails or breaks its
// contract.
std::optional<Draft> kompress(const Document& document, const KompressSettings& settings,
                              const Scorer& scorer);

}  // namespace ctxfold::fold
