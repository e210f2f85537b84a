#include "fold/records.h"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <map>
#include <utility>

#include "text/digest.h"
#include "text/query.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr double kShareForUniformRows = 0.3;

// Beyond these numbers, outliers, failures and query matches no longer set records apart.
constexpr size_t most_rare_records(size_t records) { return records / 10; }
constexpr size_t most_telling_failures(size_t records) { return records / 4; }
constexpr size_t most_telling_matches(size_t records) { return records / 2; }

// Keeps the required rows, then up to `ceiling` others: both ends, the oddest outliers, one of each
// shape from the rarest up, and an even spread. Rows that repeat use less of the ceiling.
Selection select_rows(std::span<const Row> rows, size_t ceiling) {
  Selection selection{.kept = std::vector<bool>(rows.size())};
  boost::unordered_flat_map<uint32_t, uint32_t> shapes;  // how many rows have each
  std::vector<uint32_t> first_rows;
  std::vector<uint32_t> others;
  std::vector<uint32_t> outliers;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    selection.kept[i] = rows[i].required;
    if (rows[i].required) continue;
    others.push_back(i);
    if (rows[i].is_outlier()) outliers.push_back(i);
    if (shapes[rows[i].shape]++ == 0) first_rows.push_back(i);
  }
  if (others.empty()) return selection;

  const double diversity = static_cast<double>(shapes.size()) / static_cast<double>(others.size());
  const double share = kShareForUniformRows + (1 - kShareForUniformRows) * std::sqrt(diversity);
  const auto adapted = static_cast<size_t>(std::ceil(share * static_cast<double>(ceiling)));
  const size_t budget = std::min(ceiling, std::max(adapted, shapes.size() + outliers.size()));

  size_t left = budget;
  // Takes up to `most` of the candidates, evenly spaced if they are more.
  const auto spread = [&](std::vector<uint32_t> candidates, size_t most) {
    std::erase_if(candidates, [&](size_t row) { return selection.kept[row]; });
    const size_t count = std::min(most, candidates.size());
    for (size_t i = 0; i < count; ++i)
      selection.kept[candidates[(2 * i + 1) * candidates.size() / (2 * count)]] = true;
    left -= std::min(left, count);
  };
  spread({0, static_cast<uint32_t>(rows.size() - 1)}, left);
  // The oddest of all are taken even where the ceiling is low.
  constexpr size_t kOddestAlwaysKept = 3;
  std::ranges::stable_sort(outliers, std::greater(), [&](size_t row) { return rows[row].oddness; });
  outliers.resize(std::min(outliers.size(), kOddestAlwaysKept + left / 2));
  spread(std::move(outliers), SIZE_MAX);
  // Shapes that are about as rare as each other stand in one tier.
  std::map<size_t, std::vector<uint32_t>> tiers;
  for (const uint32_t row : first_rows)
    tiers[std::bit_width(shapes[rows[row].shape])].push_back(row);
  size_t commoner_tiers = tiers.size();
  for (auto& [rarity, tier] : tiers) {
    // The rarest go first, but leave room to show what most rows look like.
    spread(std::move(tier), left - std::min(left / 2, --commoner_tiers));
  }
  const size_t required = rows.size() - others.size();
  spread(std::move(others), left);
  selection.trace =
      text::concat("rows=", rows.size(), " required=", required, " shapes=", shapes.size(),
                   " diversity=", std::lround(100 * diversity), "% k=", budget);
  return selection;
}

}  // namespace

Selection select_records(std::span<Row> rows, size_t ceiling, size_t most_outliers) {
  if (rows.size() <= ceiling) return {.kept = std::vector<bool>(rows.size(), true)};
  const auto count = [&](auto holds) {
    return static_cast<size_t>(std::ranges::count_if(rows, holds));
  };
  const bool outliers_are_rare = count(&Row::is_outlier) <= most_rare_records(rows.size());
  const bool failures_are_rare = count(&Row::fails) <= most_telling_failures(rows.size());
  for (Row& row : rows)
    row.is_routine = !(row.is_outlier() && outliers_are_rare) && !(row.fails && failures_are_rare);
  for (Row& row : rows.first(ceiling / 5)) row.required = true;
  for (Row& row : rows.last(ceiling / 10)) row.required = true;
  most_outliers =
      std::max({size_t{2}, ceiling / 2, std::min(most_outliers, most_rare_records(rows.size()))});
  for (const bool by_status : {false, true}) {
    const auto stands_out = [&](const Row& row) {
      return row.is_outlier() && (!by_status || row.status != 0);
    };
    if (count(stands_out) > most_outliers) continue;
    for (Row& row : rows) row.required = row.required || stands_out(row);
    break;
  }
  return select_rows(rows, ceiling - ceiling / 5 - ceiling / 10);
}

size_t require_evidence(std::span<Row> rows, const std::vector<uint64_t>& hits, size_t room,
                        size_t sample) {
  const auto require = [&](const std::vector<bool>& wanted, size_t most_telling, size_t some) {
    std::vector<Row> kinds;
    kinds.reserve(static_cast<size_t>(std::ranges::count(wanted, true)));
    for (size_t i = 0; i < rows.size(); ++i) {
      if (wanted[i] && !rows[i].required) kinds.push_back({.shape = rows[i].shape});
    }
    const size_t most = kinds.size() <= std::min(most_telling, room) ? kinds.size() : some;
    const Selection chosen = select_records(kinds, most);
    for (size_t i = 0, kind = 0; i < rows.size(); ++i) {
      if (wanted[i] && !rows[i].required) rows[i].required = chosen.kept[kind++];
    }
    room -= std::min({kinds.size(), most, room});
  };
  std::vector<bool> failures(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) failures[i] = rows[i].fails;
  require(failures, most_telling_failures(rows.size()), std::min(room, sample));
  // Rare terms go first, so that a common one cannot crowd them out.
  const size_t most_matches = most_telling_matches(rows.size());
  require(text::telling_matches(hits, std::min(kMostMatchesOfARareTerm, most_matches)), 0, sample);
  require(text::telling_matches(hits, most_matches), SIZE_MAX, std::min(room, sample));
  return room;
}

uint32_t shape_of_text(std::string_view text) {
  constexpr size_t kExaminedBytes = 120;
  std::string letters(text.substr(0, kExaminedBytes));
  std::erase_if(letters, text::is_digit);
  return static_cast<uint32_t>(text::quick_hash(letters));
}

}  // namespace ctxfold::fold
