#include "fold/prose/prose.h"

#include <algorithm>

#include "fold/prose/detect.h"
#include "fold/prose/excerpt.h"
#include "fold/prose/kompress.h"
#include "fold/prose/sentences.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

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

  bool is_data() const override { return false; }
  bool is_noise() const override { return request_.purpose == calls::Purpose::kPage; }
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
  // Sentences are chosen from a page that is read for its gist. A failure is told by its last
  // words, and a history or a thread by whole entries.
  const bool is_for_gist = request.purpose == calls::Purpose::kPage || request.folds_answers() ||
                           limits_prose(request.settings);
  if (request.failed || !is_for_gist) return nullptr;
  return is_prose(document) ? std::make_unique<Prose>(document, request) : nullptr;
}

}  // namespace ctxfold::fold
