#include "fold/log/selection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <utility>

#include "fold/budget.h"
#include "fold/gate.h"
#include "fold/numbers.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kSmallestGroup = 12;
constexpr size_t kMostGroups = 256;
constexpr double kOddTestTime = 20;
constexpr size_t kMostPlaces = 6;
constexpr size_t kBytesMeasured = 400;

// Calls visit(place, value) for the first numbers that stand alone, and so are no part of a time,
// a version, a path or a name.
template <typename Visit>
void for_each_number(std::string_view line, size_t places, Visit visit) {
  static constexpr std::array<bool, 256> kBounds = byte_set(" \t=()[]{}|;\"");
  line = line.substr(0, kBytesMeasured);
  const auto is_bound = [&](size_t at) { return kBounds[static_cast<uint8_t>(line[at])]; };
  for (size_t at = 0, place = 0; place < places; ++at) {
    while (at < line.size() && !text::is_digit(line[at])) ++at;
    if (at >= line.size()) return;
    const size_t begin = at - (at > 0 && line[at - 1] == '-' ? 1 : 0);
    const bool alone = begin == 0 || is_bound(begin - 1) ||
                       (line[begin - 1] == ':' && line.substr(0, begin).ends_with("\":"));
    while (at < line.size() && !is_bound(at)) ++at;
    if (!alone) continue;
    std::string_view word = line.substr(begin, at - begin);
    if (word.ends_with(',') || word.ends_with('.')) word.remove_suffix(1);
    if (const auto value = magnitude_of(word)) visit(place++, *value);
  }
}

struct MeasuredGroup {
  size_t lines_seen = 0;
  std::array<std::vector<double>, kMostPlaces> samples;
  std::vector<NumberSpread> spreads;
};

// The lines with a number that is unusual at its place in their group, the oddest first.
std::vector<uint32_t> find_outlying_lines(const TemplatedLog& log) {
  std::vector<MeasuredGroup> groups(1);
  std::vector<uint16_t> index(log.template_count());  // 0 for a group that is not measured
  for (size_t line = 0; line < log.size(); ++line) {
    const LineKind kind = log.kind(line);
    if (log.group_size(line) < kSmallestGroup || log.severity(line) != Severity::kNone ||
        (kind != LineKind::kOther && kind != LineKind::kPass && kind != LineKind::kResult))
      continue;
    uint16_t& slot = index[log.group_of(line)];
    if (slot == 0 && groups.size() <= kMostGroups) {
      slot = static_cast<uint16_t>(groups.size());
      groups.emplace_back();
    }
    MeasuredGroup& group = groups[slot];
    if (slot == 0 || !NumberSpread::is_sampled(group.lines_seen++, log.group_size(line))) continue;
    for_each_number(log.message(line), kMostPlaces,
                    [&](size_t place, double value) { group.samples[place].push_back(value); });
  }
  for (MeasuredGroup& group : groups) {
    for (std::vector<double>& sample : group.samples) {
      if (!sample.empty()) group.spreads.emplace_back(std::move(sample));
    }
  }
  std::vector<std::pair<float, uint32_t>> odd;
  for (uint32_t line = 0; line < log.size(); ++line) {
    const std::vector<NumberSpread>& spreads = groups[index[log.group_of(line)]].spreads;
    if (spreads.empty()) continue;
    double oddness = 0;
    for_each_number(log.message(line), spreads.size(), [&](size_t place, double value) {
      oddness = std::max(oddness, spreads[place].oddness(value));
    });
    // The times of passing tests vary widely, and only a far slower one is news.
    if (oddness > (log.kind(line) == LineKind::kPass ? kOddTestTime : 0))
      odd.emplace_back(static_cast<float>(-oddness), line);
  }
  std::ranges::sort(odd);
  const auto lines = std::views::values(odd);
  return {lines.begin(), lines.end()};
}

}  // namespace

LineSelection::LineSelection(const TemplatedLog& log, const Request& request,
                             std::span<const DiagnosticBlock> blocks)
    : log_(log),
      request_(request),
      headings_(log, blocks),
      outliers_(find_outlying_lines(log)),
      is_outlier_(log.size()),
      shown_(log.size()),
      is_required_(log.size()),
      bytes_left_(request.is_cut() ? request.room() : SIZE_MAX) {
  for (const uint32_t line : outliers_) is_outlier_[line] = true;
  for (const size_t line : log.document().host_remarks().lines) protect(line);
}

void LineSelection::require_all_but(std::vector<bool> routine, size_t reserved) {
  routine_ = std::move(routine);
  size_t bytes = reserved;
  const auto require = [&](size_t line) {
    if (is_required_[line]) return;
    is_required_[line] = true;
    bytes += log_.as_shown(line).size() + 1 + (line > 0 && is_required_[line - 1] ? 0 : kMarkCost);
  };
  for (const text::LineRange lines : host_lines_in(log_.document(), request_)) {
    for (size_t line = lines.begin; line < lines.end; ++line) {
      if (!routine_.empty() && routine_[line]) continue;
      for (const size_t heading : headings_.of(line)) require(heading);
      require(line);
    }
  }
  if (request_.is_cut())
    bytes_left_ =
        std::min(bytes_left_, request_.most_bytes() - std::min(request_.most_bytes(), bytes));
}

bool LineSelection::take(size_t line, Shown how, bool at_any_cost) {
  constexpr size_t kMarkTokens = 12;
  if (shown_[line] >= how) return true;
  if (!at_any_cost && (tokens_left_ == 0 || (bytes_left_ < kLeastLineCost && !is_required_[line])))
    return false;
  size_t tokens = 0;
  size_t bytes = 0;
  const auto charge = [&](size_t one, Shown shown) {
    const std::string_view text = log_.as_shown(one).substr(0, widest_line(shown));
    if (has(one) && text.size() <= widest_line(shown_[one])) return;
    const bool joins = (one > 0 && has(one - 1)) || (one + 1 < log_.size() && has(one + 1));
    tokens += text::estimate_tokens(text) + 1 + (joins ? 0 : kMarkTokens);
    if (is_required_[one]) return;
    bytes += std::max(text.size() + 1, kLeastLineCost) + (joins ? 0 : 2 * kMarkCost);
  };
  const auto fits = [&] { return at_any_cost || (tokens <= tokens_left_ && bytes <= bytes_left_); };
  charge(line, how);
  if (!fits()) return false;
  const std::vector<size_t> above = headings_.of(line);
  for (const size_t heading : above) charge(heading, Shown::kAsSample);
  if (!fits()) return false;
  tokens_left_ -= std::min(tokens_left_, tokens);
  bytes_left_ -= std::min(bytes_left_, bytes);
  shown_[line] = how;
  for (const size_t heading : above) shown_[heading] = std::max(shown_[heading], Shown::kAsSample);
  return true;
}

void LineSelection::take(text::LineRange lines, Shown how) {
  for (size_t line = lines.begin; line < lines.end; ++line) {
    if (!take(line, how)) return;
  }
}

void LineSelection::take_matches(size_t most) {
  const text::Query& query = request_.query;
  if (query.empty()) return;
  // A term that one line holds says more than one that twenty hold, so the rarest go first.
  std::array<std::vector<uint32_t>, text::Query::kMostTerms> lines_by_term;
  for (uint32_t line = 0; line < log_.size(); ++line) {
    for (uint64_t terms = query.hits(log_.as_shown(line)); terms != 0; terms &= terms - 1) {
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

void LineSelection::take_rare_lines(const std::function<bool(size_t line)>& wanted) {
  constexpr size_t kMostCandidates = 20'000;
  // A group is rare beside the lines that it interrupts.
  const size_t most_alike = std::clamp<size_t>(log_.size() / 100, 3, 24);
  std::vector<bool> seen(log_.template_count());
  for (size_t line = 0; line < log_.size(); ++line) {
    if (has(line)) seen[log_.group_of(line)] = true;
  }
  std::vector<size_t> lines;
  for (size_t line = log_.size(); line-- > 0 && lines.size() < kMostCandidates;) {
    if (has(line) || (seen[log_.group_of(line)] && log_.group_size(line) > most_alike)) continue;
    const LineKind kind = log_.kind(line);
    if (kind == LineKind::kBlank || kind == LineKind::kFrame || kind == LineKind::kDetail ||
        !wanted(line))
      continue;
    seen[log_.group_of(line)] = true;
    lines.push_back(line);
  }
  // What follows a blank line is more likely a heading, which tells little alone.
  std::ranges::stable_sort(lines, {}, [&](size_t line) {
    return std::pair(line > 0 && log_.is_blank(line - 1), log_.group_size(line));
  });
  lines.resize(std::min(lines.size(), request_.settings.max_log_lines.value_or(SIZE_MAX)));
  for (const size_t line : lines) take(line, Shown::kAsSample);
}

// A short gap follows a line that is shown, so its lines have their headings.
void LineSelection::close_short_gaps() {
  for (size_t begin = 0, end = 0; begin < log_.size(); begin = ++end) {
    size_t bytes = 0;
    for (; end < log_.size() && shown(end) == Shown::kNo; ++end)
      bytes += bytes <= kShortestGap ? log_.as_shown(end).size() + 1 : 0;
    for (; bytes <= kShortestGap && begin < end; ++begin) shown_[begin] = Shown::kAsSample;
  }
}

}  // namespace ctxfold::fold
