#include "fold/log/outliers.h"

#include <algorithm>
#include <array>
#include <utility>

#include "fold/numbers.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kSmallestGroup = 12;
constexpr size_t kMostGroups = 256;
constexpr double kOddTestTime = 20;
constexpr size_t kMostPlaces = 6;
constexpr size_t kBytesMeasured = 400;

// Calls visit(place, value) for the numbers that stand alone, and so are no part of a time, a
// version, a path or a name.
template <typename Visit>
void for_each_number(std::string_view line, Visit visit) {
  static constexpr std::array<bool, 256> kBounds = [] {
    std::array<bool, 256> bounds{};
    for (const char c : std::string_view(" \t=()[]{}|;\"")) bounds[c] = true;
    return bounds;
  }();
  line = line.substr(0, kBytesMeasured);
  const auto is_bound = [&](size_t at) { return kBounds[static_cast<uint8_t>(line[at])]; };
  for (size_t at = 0, place = 0; at < line.size() && place < kMostPlaces; ++at) {
    if (!text::is_digit(line[at])) continue;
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

}  // namespace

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
    for_each_number(log[line],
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
    for_each_number(log[line], [&](size_t place, double value) {
      if (place < spreads.size()) oddness = std::max(oddness, spreads[place].oddness(value));
    });
    // The times of passing tests vary widely, and only a far slower one is news.
    if (oddness > (log.kind(line) == LineKind::kPass ? kOddTestTime : 0))
      odd.emplace_back(static_cast<float>(-oddness), line);
  }
  std::ranges::sort(odd);
  std::vector<uint32_t> lines;
  lines.reserve(odd.size());
  for (const auto& entry : odd) lines.push_back(entry.second);
  return lines;
}

}  // namespace ctxfold::fold
