// Finds the numbers that stand out among their like: a column's, or those at one place in a log.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace ctxfold::fold {

// Roughly the value of a number such as "-1.5", "1,024", "97%", "4.2G" or "12ms". Sizes and times
// are brought to one unit. Empty for anything else, such as a hash or a version.
std::optional<double> magnitude_of(std::string_view word);

class NumberSpread {
 public:
  // Whether the value at `index` of `count` belongs to the sample, which holds a few hundred and
  // keeps step with no period of the values.
  static bool is_sampled(size_t index, size_t count);

  explicit NumberSpread(std::vector<double> sample);

  // 0 for a usual value. Otherwise 1 or more, growing with the distance from the usual ones.
  // Percentiles set the bounds, so that one huge value cannot hide a large one.
  double oddness(double value) const;

 private:
  bool known_ = false;
  double low_ = 0;
  double high_ = 0;
  std::vector<double> codes_;  // the usual values, if there are only a few, as with HTTP statuses
};

}  // namespace ctxfold::fold
