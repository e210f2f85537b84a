#include "fold/numbers.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

std::optional<double> worth_of_unit(std::string_view unit) {
  static constexpr auto kTimes = std::to_array<std::pair<std::string_view, double>>(
      {{"ms", 1e-3}, {"s", 1}, {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}, {"min", 60}, {"h", 3600}});
  if (unit.empty() || (unit.size() == 1 && text::contains("%Bm", unit))) return 1;
  if (unit.size() > 3) return std::nullopt;
  for (const auto& [name, worth] : kTimes) {
    if (unit[0] == name[0] && unit == name) return worth;
  }
  const size_t power = std::string_view("KMGT").find(unit[0] == 'k' ? 'K' : unit[0]);
  if (power == std::string_view::npos ||
      (unit.size() > 1 && !text::is_one_of(unit.substr(1), "B i iB")))
    return std::nullopt;
  return std::array{1e3, 1e6, 1e9, 1e12}[power];
}

}  // namespace

std::optional<double> magnitude_of(std::string_view word) {
  constexpr size_t kLongestNumber = 40;
  const double sign = text::consume(word, "-") ? -1 : 1;
  if (word.empty() || word.size() > kLongestNumber || !text::is_digit(word[0])) return std::nullopt;
  // Most are whole numbers, which integer arithmetic reads several times faster.
  constexpr size_t kExactDigits = 15;
  int64_t whole = 0;
  size_t at = 0;
  for (; at < std::min(word.size(), kExactDigits) && text::is_digit(word[at]); ++at)
    whole = 10 * whole + (word[at] - '0');
  auto digits = static_cast<double>(whole);
  if (at == word.size()) return sign * digits;
  double divisor = 0;
  for (; at < word.size(); ++at) {
    const char c = word[at];
    if (text::is_digit(c)) {
      digits = 10 * digits + (c - '0');
      divisor *= 10;
      continue;
    }
    if ((c != '.' && c != ',') || divisor != 0) break;
    // A comma groups thousands if three digits follow it, and is a decimal comma otherwise.
    if (c == '.' || std::min(word.find_first_not_of("0123456789", at + 1), word.size()) - at != 4)
      divisor = 1;
  }
  const std::optional<double> unit = worth_of_unit(word.substr(at));
  return unit ? std::optional(sign * *unit * digits / std::max(divisor, 1.0)) : std::nullopt;
}

bool NumberSpread::is_sampled(size_t index, size_t count) {
  constexpr uint64_t kSample = 256;
  constexpr uint64_t kGoldenStep = 2'654'435'769;  // of 2^32
  return uint64_t{static_cast<uint32_t>(index * kGoldenStep)} * count < kSample << 32;
}

NumberSpread::NumberSpread(std::vector<double> sample) {
  constexpr size_t kFewestValues = 12;
  constexpr size_t kMostCodes = 6;
  constexpr double kReach = 1.5;
  if (sample.size() < kFewestValues) return;
  known_ = true;
  std::ranges::sort(sample);
  const size_t tenth = sample.size() / 10;
  const double first = sample[tenth];
  const double last = sample[sample.size() - 1 - tenth];
  low_ = first - kReach * (last - first);
  high_ = last + kReach * (last - first);

  size_t distinct = 0;
  for (auto run = sample.begin(); run != sample.end(); ++distinct) {
    const auto end = std::upper_bound(run, sample.end(), *run);
    if (static_cast<size_t>(end - run) > tenth) codes_.push_back(*run);
    run = end;
  }
  if (distinct > kMostCodes) codes_.clear();
}

double NumberSpread::oddness(double value) const {
  if (!known_) return 0;
  const double beyond = std::max(low_ - value, value - high_);
  if (beyond > 0) return 1 + beyond / std::max({high_, -low_, 1e-9});
  return codes_.empty() || std::ranges::find(codes_, value) != codes_.end() ? 0 : 1;
}

}  // namespace ctxfold::fold
