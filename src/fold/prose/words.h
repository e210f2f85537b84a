// What a single word of prose is worth.
#pragma once

#include <string_view>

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

}  // namespace ctxfold::fold
