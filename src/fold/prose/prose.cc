// Prose: whole sentences by default; single words or both ends on request.
#include <algorithm>
#include <utility>

#include "fold/document.h"
#include "fold/prose/prose.h"
#include "fold/strategy.h"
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
      plain = plain && (text::is_letter(c) || !text::is_ascii(c) || c == '\'' || c == '-');
      unspaced += text::is_unspaced_script(text::consume_character(rest)) ? 1 : 0;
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
        numbered || line == "*" || line == "}" || line.ends_with('{') || line.ends_with(");") ||
        line.ends_with("):") ||
        text::starts_with_any(line, {"//", "/*", "*/", "def ", "return ", "self.", R"(""")",
                                     "#include", "#define"}) ||
        (!line.empty() && text::is_word(line[0]) && text::contains(line.substr(0, 40), " = "));
    code += is_code ? 1 : 0;
  }
  return 10 * code > lines;
}

// Whether samples of the document read like sentences, in any language.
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

constexpr size_t kLargestWholeText = 8'000;
constexpr size_t kMostKeptBytes = 24'000;
constexpr size_t kLargestView = 40'000;
constexpr size_t kHeadTailCharacters = 2'400;
// What is left of a larger text after Kompress would not fit in a view.
constexpr size_t kLargestKompressInput = 2 << 20;

bool limits_prose(const Settings& settings) {
  return settings.max_text_chars || settings.text_strategy != TextStrategy::kSentences;
}

class Prose final : public Content {
 public:
  Prose(const Document& document, const Request& request)
      : document_(document), request_(request) {}

  std::optional<Draft> lossy() override {
    const Settings& settings = request_.settings;
    if (settings.text_strategy == TextStrategy::kSentences) return sentences();
    if (settings.text_strategy == TextStrategy::kKompress && settings.kompress.enabled &&
        document_.text().size() <= kLargestKompressInput) {
      std::optional<Draft> draft = kompress(document_, settings.kompress,
                                            request_.scorer ? request_.scorer : score_by_rules);
      if (draft && draft->pieces()[0].text.size() <= kLargestView) return draft;
    }
    return head_and_tail(document_,
                         settings.max_text_chars.value_or(request_.scaled(kHeadTailCharacters)));
  }

  bool is_capped() const override { return limits_prose(request_.settings); }

 private:
  std::optional<Draft> sentences() const {
    const std::string_view whole = document_.text();
    size_t budget = whole.size();
    if (whole.size() > request_.scaled(kLargestWholeText)) {
      const size_t percent = std::min<size_t>(75, request_.scaled(58));
      budget =
          std::min({whole.size() * percent / 100, request_.scaled(kMostKeptBytes), kLargestView});
    }
    if (const auto most = request_.settings.max_text_chars)
      budget = std::min(budget, text::first_characters(whole, *most).size());
    if (budget >= whole.size()) return std::nullopt;
    std::optional<Draft> draft = choose_sentences(document_, request_.query, budget);
    return draft ? draft
                 : head_and_tail(document_, text::count_characters(whole.substr(0, budget)));
  }

  const Document& document_;
  const Request& request_;
};

}  // namespace

std::unique_ptr<Content> recognise_prose(const Document& document, const Request& request) {
  // No sentence is routine, so prose is shortened only on request. Its last words tell a failure.
  if (request.failed || (!request.folds_answers() && !limits_prose(request.settings)))
    return nullptr;
  return is_prose(document) ? std::make_unique<Prose>(document, request) : nullptr;
}

}  // namespace ctxfold::fold
