// Chooses the passages to keep, and marks the others where they stood.
#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <numeric>
#include <span>
#include <utility>

#include "fold/budget.h"
#include "fold/draft.h"
#include "fold/prose/prose.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

using Kind = Passage::Kind;

constexpr size_t kMostMatchesOfATerm = 16;
constexpr size_t kOpeningBytes = 600;
constexpr size_t kShortBlockBytes = 400;

constexpr int kMatchScore = 2'000;
constexpr int kHeadingScore = 1'000;
constexpr int kOpeningScore = 200;
constexpr int kUnderMatchedHeadingScore = 150;
constexpr int kCautionScore = 45;
constexpr int kFactScore = 12;
constexpr int kMostFacts = 3;
constexpr int kRepeatScore = -500;

int score_of_words(std::string_view sentence) {
  int facts = 0;
  bool caution =
      !std::ranges::all_of(sentence, text::is_ascii) &&
      text::contains_any(sentence, {"注意", "警告", "必须", "默认", "不能", "必ず", "禁止"});
  for (std::string_view word; !(word = consume_word(sentence)).empty();) {
    facts += is_fragile(word) ? 1 : 0;
    caution = caution || kind_of_word(word) == WordKind::kCaution;
  }
  return kFactScore * std::min(facts, kMostFacts) + (caution ? kCautionScore : 0);
}

// Earlier is better, within a section and within a paragraph.
int score_of(const Passage& passage) {
  if (passage.kind == Kind::kHeading) return kHeadingScore;
  const int place = 60 / static_cast<int>(1 + std::min<uint32_t>(passage.paragraph, 60));
  if (passage.kind == Kind::kBlock)
    return place + (passage.text.size() <= kShortBlockBytes ? 55 : 25);
  return place + 48 / static_cast<int>(1 + std::min<uint32_t>(passage.sentence, 48)) +
         score_of_words(passage.text);
}

std::vector<int> score_passages(const std::vector<Passage>& passages, const text::Query& query) {
  std::vector<uint64_t> hits(passages.size());
  for (size_t i = 0; i < hits.size(); ++i) hits[i] = query.hits(passages[i].text);
  const std::vector<bool> matches = text::telling_matches(hits, kMostMatchesOfATerm);

  std::vector<int> scores(passages.size());
  boost::unordered_flat_set<uint64_t> seen;
  bool under_match = false;
  for (size_t i = 0, offset = 0; i < passages.size(); offset += passages[i++].text.size()) {
    const Passage& passage = passages[i];
    if (passage.kind == Kind::kHeading) under_match = matches[i] && i > 0;
    const bool is_new = seen.insert(text::quick_hash(text::trim(passage.text))).second;
    scores[i] = score_of(passage) + (matches[i] ? kMatchScore : 0) +
                (under_match ? kUnderMatchedHeadingScore : 0) +
                (offset < kOpeningBytes ? kOpeningScore : 0) + (is_new ? 0 : kRepeatScore);
  }
  // A sentence leans on the one that opens its paragraph, and a block on what introduces it.
  for (size_t i = passages.size(); i-- > 1;) {
    int& support = scores[i - (passages[i].kind == Kind::kBlock ? 1 : passages[i].sentence)];
    support = std::max(support, scores[i]);
  }
  // A heading is taken before anything under it.
  for (size_t i = 0, heading = SIZE_MAX; i < passages.size(); ++i) {
    if (passages[i].kind == Kind::kHeading) heading = i;
    if (heading != SIZE_MAX) scores[heading] = std::max(scores[heading], scores[i]);
  }
  return scores;
}

// Leaves out some parts of the document's text, which are in order and do not touch. A part that
// starts or ends within a line is marked there.
Draft leave_out(const Document& document, std::span<const std::string_view> parts) {
  const std::string_view whole = document.text();
  const auto offset_of = [&](const char* byte) { return static_cast<size_t>(byte - whole.data()); };
  const auto is_boundary = [&](size_t at) {
    return at == 0 || at == whole.size() || whole[at - 1] == '\n';
  };
  Draft draft;
  std::string open;   // a line that is being written with marks in it
  size_t copied = 0;  // where its text goes on
  const auto close_line = [&] {
    const size_t line = document.lines().line_at(copied);
    open += whole.substr(copied, offset_of(document[line].data()) + document[line].size() - copied);
    draft.recode(line + 1, std::exchange(open, {}));
  };
  for (const std::string_view part : parts) {
    const size_t begin = offset_of(part.data());
    const size_t end = begin + part.size();
    const text::LineRange lines{document.lines().line_at(begin),
                                document.lines().line_at(end - 1) + 1};
    if (!open.empty() && document.lines().line_at(copied) < lines.begin) close_line();
    if (open.empty()) {
      draft.keep(lines.begin);
      copied = offset_of(document[lines.begin].data());
    }
    if (is_boundary(begin) && is_boundary(end)) {
      draft.gap(lines.end);
      continue;
    }
    text::append(open, whole.substr(copied, begin - copied), gap_mark(document, lines));
    copied = end;
    is_boundary(end) ? draft.recode(lines.end, std::exchange(open, {})) : void(open += ' ');
  }
  if (!open.empty()) close_line();
  draft.keep(document.size());
  return draft;
}

}  // namespace

std::optional<Draft> choose_sentences(const Document& document, const text::Query& query,
                                      size_t budget) {
  const std::vector<Passage> passages = split_passages(document);
  const std::vector<int> scores = score_passages(passages, query);
  std::vector<uint32_t> order(passages.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return scores[i]; });

  std::vector<bool> kept(passages.size());
  size_t left = budget;
  for (const uint32_t i : order) {
    const bool joins = (i > 0 && kept[i - 1]) || (i + 1 < kept.size() && kept[i + 1]);
    const size_t cost = passages[i].text.size() + (joins ? 0 : kMarkCost);
    if (left <= kMarkCost || scores[i] < 0) break;
    if (cost > left) continue;
    left -= cost;
    kept[i] = true;
  }
  // Nothing fits where there are no sentence ends to cut at.
  if (budget - left < budget / 50) return std::nullopt;

  std::vector<std::string_view> parts;
  for (size_t begin = 0, end = 0; begin < passages.size(); begin = end + 1) {
    size_t bytes = 0;
    for (end = begin; end < passages.size() && !kept[end];) bytes += passages[end++].text.size();
    if (bytes > 2 * kMarkCost) parts.emplace_back(passages[begin].text.data(), bytes);
  }
  return leave_out(document, parts);
}

std::optional<Draft> head_and_tail(const Document& document, size_t characters) {
  const std::string_view whole = document.text();
  const size_t all = text::count_characters(whole);
  if (all <= characters) return std::nullopt;
  std::string_view head = text::first_characters(whole, characters - characters / 3);
  std::string_view tail = whole.substr(text::first_characters(whole, all - characters / 3).size());
  size_t cut = head.rfind('\n') + 1;
  if (cut < head.size() * 3 / 4) cut = head.rfind(' ') + 1;
  if (cut >= head.size() * 3 / 4) head = head.substr(0, cut);
  cut = tail.find('\n');
  if (cut >= tail.size() / 4) cut = tail.find(' ');
  if (cut < tail.size() / 4) tail.remove_prefix(cut + 1);
  const std::string_view middle =
      whole.substr(head.size(), whole.size() - head.size() - tail.size());
  return leave_out(document, {&middle, 1});
}

}  // namespace ctxfold::fold
