// Cuts prose into the parts that are kept or left out whole.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "fold/document.h"

namespace ctxfold::fold {

struct Passage {
  enum class Kind : uint8_t { kHeading, kSentence, kCode, kTable };
  Kind kind;
  std::string_view text;  // with the space after it, so that passages cover the document
  uint32_t paragraph;     // its paragraph's place in the section, from 0
  uint32_t sentence;      // its place in the paragraph or list item, from 0
};

// Knows Markdown and reStructuredText, and the sentence ends of Chinese and Japanese.
std::vector<Passage> split_passages(const Document& document);

}  // namespace ctxfold::fold
