#include "text/query.h"

#include <utf8proc.h>

#include <algorithm>
#include <bit>

#include "text/strings.h"
#include "text/utf8.h"
#include "text/word_table.h"

namespace ctxfold::text {
namespace {

constexpr size_t kShortestTerm = 3;
constexpr size_t kLongestTerm = 64;

// Words that requests and commands hold whatever they are about.
constexpr std::string_view kCommonWords =
    "the and for are but not you all any can had has have her his its our out was were who why how "
    "what when where which with this that these those from into onto than then them they there "
    "here will would could should shall may might must also just only very more most some such "
    "each other about after before again does did done doing been being get got let make made "
    "please need want see look find show tell check use used using run running try now new one two "
    "file files code fix help work works cat head tail grep echo sed npm npx git bash http https "
    "www com true false null your over like same sure keep";

bool is_foreign_letter(char32_t character) {
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME;
}

bool starts_word(std::string_view text, size_t at) {
  if (at == 0 || !is_ascii(text[at])) return true;
  const char before = text[at - 1];
  return !is_letter(before) || (is_lower(before) && is_upper(text[at]));
}

}  // namespace

Query::Query(std::string_view request) {
  static const WordTable<bool> common_words{{true, kCommonWords}};
  std::string word;
  std::string_view previous_ideograph;
  const auto end_word = [&] {
    const bool fits = word.size() >= kShortestTerm && word.size() <= kLongestTerm;
    if (fits && common_words.find(word) == nullptr) {
      add(lowercase(word));
      if (!is_ascii(word[0])) add(fold_case(word));
    }
    word.clear();
  };
  while (!request.empty() && terms_.size() < kMostTerms) {
    const std::string_view before = request;
    const char32_t character = consume_character(request);
    const std::string_view bytes = before.substr(0, before.size() - request.size());
    const bool ideograph = is_unspaced_script(character);
    if (ideograph && !previous_ideograph.empty()) add(concat(previous_ideograph, bytes));
    previous_ideograph = ideograph ? bytes : std::string_view();
    if (!ideograph && (is_word(bytes[0]) || is_foreign_letter(character))) {
      word += bytes;
    } else {
      end_word();
    }
  }
  end_word();
}

void Query::add(std::string term) {
  if (term.size() < terms_by_byte_.size() || terms_.size() == kMostTerms ||
      std::ranges::find(terms_, term) != terms_.end())
    return;
  const uint64_t bit = uint64_t{1} << terms_.size();
  for (size_t place = 0; place < terms_by_byte_.size(); ++place) {
    const auto byte = static_cast<unsigned char>(term[place]);
    terms_by_byte_[place][byte] |= bit;
    if (is_lower(term[place])) terms_by_byte_[place][byte - 'a' + 'A'] |= bit;
  }
  terms_.push_back(std::move(term));
}

uint64_t Query::hits(std::string_view text) const {
  uint64_t found = 0;
  if (terms_.empty()) return found;
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    uint64_t candidates = terms_by_byte_[0][static_cast<unsigned char>(text[at])] &
                          terms_by_byte_[1][static_cast<unsigned char>(text[at + 1])];
    if (candidates == 0) [[likely]]
      continue;
    candidates &= ~found;
    if (!starts_word(text, at)) continue;
    for (; candidates != 0; candidates &= candidates - 1) {
      const int term = std::countr_zero(candidates);
      if (starts_without_case(text.substr(at), terms_[term])) found |= uint64_t{1} << term;
    }
  }
  return found;
}

std::vector<bool> telling_matches(const std::vector<uint64_t>& hits, size_t most_matches) {
  std::array<size_t, Query::kMostTerms> matches{};
  for (uint64_t terms : hits) {
    for (; terms != 0; terms &= terms - 1) ++matches[std::countr_zero(terms)];
  }
  uint64_t rare = 0;
  for (size_t term = 0; term < matches.size(); ++term)
    rare |= uint64_t{matches[term] <= most_matches} << term;
  std::vector<bool> telling(hits.size());
  for (size_t i = 0; i < hits.size(); ++i) telling[i] = (hits[i] & rare) != 0;
  return telling;
}

}  // namespace ctxfold::text
