#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "text/strings.h"

namespace ctxfold::text {

using Phrases = std::initializer_list<std::string_view>;

inline bool starts_with_any(std::string_view text, Phrases phrases) {
  return !text.empty() && std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return phrase[0] == text[0] && text.starts_with(phrase);  // the first test spares a call
  });
}

inline bool contains_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return contains(text, phrase); });
}

// The letters that `text` starts with.
inline std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_letter)};
}

}  // namespace ctxfold::text
