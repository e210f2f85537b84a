// Helpers for testing strategies through the pipeline.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "fold/pipeline.h"

namespace ctxfold::testing {

inline constexpr std::string_view kHash = "0123456789abcdef01234567";

inline fold::Outcome fold_text(std::string_view text, const fold::Request& request = {},
                               const fold::Gate& gate = {}) {
  return fold::Pipeline().fold(text, request, gate);
}

// What the model would read: the view, or the text itself where it is not folded.
inline std::string shown(std::string_view text, const fold::Request& request = {},
                         const fold::Gate& gate = {}) {
  const fold::Outcome outcome = fold_text(text, request, gate);
  return outcome.folded() ? outcome.view(kHash) : std::string(text);
}

// line(0) to line(count - 1), each with a newline.
inline std::string lines(size_t count, const std::function<std::string(size_t)>& line) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += line(i) + '\n';
  return text;
}

// A distinct pronounceable word for each number, which no template would mask.
inline std::string word(size_t number) {
  std::string text;
  for (size_t rest = number * 7 + 400; rest > 0; rest /= 60) {
    text += "bdgklmprstvz"[rest % 12];
    text += "aeiou"[rest / 12 % 5];
  }
  return text;
}

}  // namespace ctxfold::testing
