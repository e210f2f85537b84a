// Cuts prose into the parts that are kept or left out whole.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "fold/document.h"
#include "fold/draft.h"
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
// starts of sections and paragraphs, and what holds cautions or fragile facts. Empty if next to
// nothing fits.
std::optional<Draft> choose_sentences(const Document& document, const text::Query& query,
                                      size_t budget);

// The start and the end, `characters` in all, cut between lines or words where one is near.
std::optional<Draft> head_and_tail(const Document& document, size_t characters);

}  // namespace ctxfold::fold
