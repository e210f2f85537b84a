// Ways to shorten prose: by whole passages, to its two ends, or word by word with Kompress.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ctxfold/scorer.h"
#include "fold/document.h"
#include "fold/draft.h"
#include "fold/request.h"
#include "text/query.h"

namespace ctxfold::fold {

struct Passage {
  enum class Kind : uint8_t { kHeading, kSentence, kBlock };  // code or a table
  Kind kind;
  std::string_view text;  // with the space after it, so that passages cover the document
  uint32_t paragraph;     // its paragraph's place in the section, from 0
  uint32_t sentence;      // its place in the paragraph or list item, from 0
};

// Knows Markdown and reStructuredText, and the sentence ends of Chinese and Japanese.
std::vector<Passage> split_passages(const Document& document);

// About `budget` bytes of whole sentences and blocks: what matches the query, the headings, the
// starts of sections and paragraphs, and cautions or fragile facts. Empty if next to nothing fits.
std::optional<Draft> choose_sentences(const Document& document, const text::Query& query,
                                      size_t budget);

// The start and the end, `characters` in all, cut between lines or words where one is near.
std::optional<Draft> head_and_tail(const Document& document, size_t characters);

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

// Kompress drops words by their scores. It can change what a text means, so it runs only on
// request. Empty if the text has too few words, or if none or all of them would stay. Throws
// std::runtime_error if the scorer fails or breaks its contract.
std::optional<Draft> kompress(const Document& document, const KompressSettings& settings,
                              const Scorer& scorer);

}  // namespace ctxfold::fold
