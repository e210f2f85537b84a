#include "fold/log/selection.h"

#include <algorithm>
#include <array>
#include <bit>

#include "fold/budget.h"
#include "fold/log/outliers.h"
#include "fold/remarks.h"
#include "text/tokens.h"

namespace ctxfold::fold {

LineSelection::LineSelection(const TemplatedLog& log, const Request& request)
    : log_(log),
      headings_(log),
      outliers_(find_outlying_lines(log)),
      is_outlier_(log.size()),
      shown_(log.size()),
      bytes_left_(request.is_cut() ? request.room() : SIZE_MAX) {
  for (const uint32_t line : outliers_) is_outlier_[line] = true;
  for (const size_t line : find_host_remarks(log.document())) protect(line);
}

void LineSelection::add_cost(size_t line, Shown how, Cost& cost) const {
  constexpr size_t kMarkTokens = 12;
  const std::string_view text = log_[line].substr(0, widest_line(how));
  const bool joins = (line > 0 && has(line - 1)) || (line + 1 < log_.size() && has(line + 1));
  if (has(line) && text.size() <= widest_line(shown_[line])) return;
  cost.tokens += text::estimate_tokens(text) + 1 + (joins ? 0 : kMarkTokens);
  cost.bytes += std::max(text.size() + 1, kLeastLineCost) + (joins ? 0 : 2 * kMarkCost);
}

bool LineSelection::take(size_t line, Shown how, bool at_any_cost) {
  if (shown_[line] >= how) return true;
  if (!at_any_cost && (tokens_left_ == 0 || bytes_left_ < kLeastLineCost)) return false;
  Cost cost;
  add_cost(line, how, cost);
  const auto fits = [&] { return cost.tokens <= tokens_left_ && cost.bytes <= bytes_left_; };
  if (!at_any_cost && !fits()) return false;
  const std::vector<size_t> above = headings_.of(line);
  for (const size_t heading : above) add_cost(heading, Shown::kAsSample, cost);
  if (!at_any_cost && !fits()) return false;
  tokens_left_ -= std::min(tokens_left_, cost.tokens);
  bytes_left_ -= std::min(bytes_left_, cost.bytes);
  shown_[line] = how;
  for (const size_t heading : above) shown_[heading] = std::max(shown_[heading], Shown::kAsSample);
  return true;
}

bool LineSelection::take(size_t line, Shown how) { return take(line, how, false); }

void LineSelection::take(text::LineRange lines, Shown how) {
  for (size_t line = lines.begin; line < lines.end; ++line) {
    if (!take(line, how)) return;
  }
}

void LineSelection::protect(size_t line) {
  take(line, Shown::kAsEvidence, true);
  protected_lines_.push_back(line);
}

void LineSelection::take_matches(const text::Query& query, size_t most) {
  if (query.empty()) return;
  // A term that one line holds says more than one that twenty hold, so the rarest go first.
  std::array<std::vector<uint32_t>, text::Query::kMostTerms> lines_by_term;
  for (uint32_t line = 0; line < log_.size(); ++line) {
    for (uint64_t terms = query.hits(log_[line]); terms != 0; terms &= terms - 1) {
      std::vector<uint32_t>& lines = lines_by_term[std::countr_zero(terms)];
      if (lines.size() <= most) lines.push_back(line);
    }
  }
  std::ranges::stable_sort(lines_by_term, {}, [](const auto& lines) { return lines.size(); });
  for (const std::vector<uint32_t>& lines : lines_by_term) {
    if (lines.size() > most) return;
    for (const uint32_t line : lines) take(line, Shown::kAsSample);
  }
}

}  // namespace ctxfold::fold
