#include "fold/rows.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <utility>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr double kShareForUniformRows = 0.3;

class Picker {
 public:
  Picker(std::vector<bool>& kept, size_t budget) : kept_(kept), left_(budget) {}

  size_t left() const { return left_; }

  // Takes up to `most` of the candidates, evenly spaced if they are more.
  void spread(std::vector<uint32_t> candidates, size_t most) {
    std::erase_if(candidates, [&](size_t row) { return kept_[row]; });
    const size_t count = std::min({most, left_, candidates.size()});
    for (size_t i = 0; i < count; ++i)
      kept_[candidates[(2 * i + 1) * candidates.size() / (2 * count)]] = true;
    left_ -= count;
  }

  void take_first(const std::vector<uint32_t>& candidates, size_t most) {
    for (const size_t row : candidates) {
      if (most == 0 || left_ == 0) return;
      if (kept_[row]) continue;
      kept_[row] = true;
      --most;
      --left_;
    }
  }

 private:
  std::vector<bool>& kept_;
  size_t left_;
};

struct Shape {
  uint32_t first_row = 0;
  uint32_t rows = 0;
};

// The first row of each shape, grouped by the power of two of how often the shape occurs.
std::vector<std::vector<uint32_t>> by_rarity(const std::vector<Shape>& shapes) {
  std::vector<std::vector<uint32_t>> tiers;
  for (const Shape& shape : shapes) {
    const auto tier = static_cast<size_t>(std::log2(static_cast<double>(shape.rows)));
    tiers.resize(std::max(tiers.size(), tier + 1));
    tiers[tier].push_back(shape.first_row);
  }
  return tiers;
}

}  // namespace

Selection select_rows(std::span<const Row> rows, size_t ceiling) {
  Selection selection{.kept = std::vector<bool>(rows.size())};
  boost::unordered_flat_map<uint64_t, size_t> shape_index;
  std::vector<Shape> shapes;
  std::vector<uint32_t> others;
  std::vector<uint32_t> outliers;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    selection.kept[i] = rows[i].required;
    if (rows[i].required) continue;
    others.push_back(i);
    if (rows[i].is_outlier()) outliers.push_back(i);
    const auto [entry, is_new] = shape_index.try_emplace(rows[i].shape, shapes.size());
    if (is_new) shapes.push_back({.first_row = i});
    ++shapes[entry->second].rows;
  }
  if (others.empty()) return selection;

  const double diversity = static_cast<double>(shapes.size()) / static_cast<double>(others.size());
  const double share = kShareForUniformRows + (1 - kShareForUniformRows) * std::sqrt(diversity);
  const auto adapted = static_cast<size_t>(std::ceil(share * static_cast<double>(ceiling)));
  const size_t budget = std::min(ceiling, std::max(adapted, shapes.size() + outliers.size()));

  Picker picker(selection.kept, budget);
  picker.spread({0}, 1);
  picker.spread({static_cast<uint32_t>(rows.size() - 1)}, 1);
  std::ranges::stable_sort(outliers, std::greater(), [&](size_t row) { return rows[row].oddness; });
  // The oddest of all are taken even where the ceiling is low.
  constexpr size_t kOddestAlwaysKept = 3;
  for (size_t i = 0; i < std::min(kOddestAlwaysKept, outliers.size()); ++i)
    selection.kept[outliers[i]] = true;
  picker.take_first(outliers, (picker.left() + 1) / 2);
  const std::vector<std::vector<uint32_t>> tiers = by_rarity(shapes);
  for (size_t tier = 0; tier < tiers.size(); ++tier) {
    // The rarest go first, but leave room to show what most rows look like.
    picker.spread(tiers[tier],
                  picker.left() - std::min(picker.left() / 2, tiers.size() - 1 - tier));
  }
  picker.take_first(outliers, picker.left());
  const size_t required = rows.size() - others.size();
  picker.spread(std::move(others), picker.left());
  selection.trace =
      text::concat("rows=", rows.size(), " required=", required, " shapes=", shapes.size(),
                   " diversity=", std::lround(100 * diversity), "% k=", budget);
  return selection;
}

}  // namespace ctxfold::fold
