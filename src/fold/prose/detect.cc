#include "fold/prose/detect.h"

#include <algorithm>
#include <utility>

#include "fold/prose/words.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

// Whether some text is mostly runs of plain words, in any alphabet, with a sentence's punctuation.
bool reads_like_prose(std::string_view sample) {
  constexpr size_t kShortestRun = 5;
  constexpr size_t kLettersPerUnspacedWord = 2;
  const size_t size = sample.size();
  bool punctuated = text::contains(sample, "。") || text::contains(sample, "，");
  size_t prose_bytes = 0;
  size_t run_words = 0;
  size_t run_bytes = 0;
  for (std::string_view word; !(word = consume_word(sample)).empty();) {
    size_t unspaced = 0;
    bool plain = true;
    const bool stops = text::contains(".,?!", word.substr(word.size() - 1));
    for (std::string_view rest = word.substr(0, word.size() - (stops ? 1 : 0)); !rest.empty();) {
      const char c = rest[0];
      if (text::is_ascii(c)) {
        plain = plain && (text::is_letter(c) || c == '\'' || c == '-');
        rest.remove_prefix(1);
      } else {
        unspaced += text::is_unspaced_script(text::consume_character(rest)) ? 1 : 0;
      }
    }
    run_words = plain || unspaced > 0 ? run_words + 1 + unspaced / kLettersPerUnspacedWord : 0;
    run_bytes = run_words > 0 ? run_bytes + word.size() + 1 : 0;
    if (run_words >= kShortestRun) prose_bytes += std::exchange(run_bytes, 0);
    punctuated = punctuated || (plain && stops);
  }
  return punctuated && 100 * prose_bytes >= 35 * size;
}

// Source with long comments, numbered listings and patches all have sentences in them.
bool has_code_outside_blocks(const Document& document) {
  constexpr size_t kSampledLines = 200;
  size_t lines = 0;
  size_t code = 0;
  bool fenced = false;
  for (size_t i = 0; i < std::min(document.size(), kSampledLines); ++i) {
    std::string_view line = text::trim(document[i]);
    if (line.starts_with("```") || line.starts_with("~~~")) fenced = !fenced;
    if (line.empty() || fenced) continue;
    ++lines;
    const bool numbered =
        text::consume_number(line) && (line.empty() || text::contains("\t:|", line.substr(0, 1)));
    const bool is_code =
        numbered || line.starts_with("//") || line.starts_with("def ") ||
        line.starts_with("return ") || line.starts_with("self.") || line.starts_with(R"(""")") ||
        line.starts_with("/*") || line == "*/" || line == "*" || line.starts_with("#include") ||
        line.starts_with("#define") || line.ends_with('{') || line.ends_with(");") ||
        line.ends_with("):") || line == "}" ||
        (!line.empty() && text::is_word(line[0]) && text::contains(line.substr(0, 40), " = "));
    code += is_code ? 1 : 0;
  }
  return 10 * code > lines;
}

}  // namespace

bool is_prose(const Document& document) {
  constexpr size_t kSamples = 16;
  constexpr size_t kSampleBytes = 320;
  const std::string_view whole = document.text();
  const size_t samples = std::clamp<size_t>(whole.size() / kSampleBytes, 1, kSamples);
  // Manuals are often half code.
  const size_t needed = (samples + 3) / 4;
  size_t found = 0;
  for (size_t i = 0; i < samples && found < needed; ++i)
    found += reads_like_prose(whole.substr(i * (whole.size() / samples), kSampleBytes)) ? 1 : 0;
  return found == needed && !has_code_outside_blocks(document);
}

}  // namespace ctxfold::fold
