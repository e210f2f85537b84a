#include "replay/settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "models/terms.h"

namespace ctxfold::replay {
namespace {

constexpr size_t kAssumedContextLimit = 1'000'000;
constexpr double kAssumedDollarsPerMillion = 3;  // for a recording with no model and no cost

enum TokenKind : size_t { kUncached, kRead, kWritten, kWrittenLong, kOutput, kKinds };
// The tokens of each kind, and then the dollars for a million times as many.
using Equation = std::array<double, kKinds + 1>;

Equation equation_of(const RecordedCost& cost) {
  const Usage& usage = cost.usage;
  const size_t written_long = std::min(usage.cache_write_long, usage.cache_write);
  return {real(usage.input),  real(usage.cache_read), real(usage.cache_write - written_long),
          real(written_long), real(usage.output),     cost.dollars * 1e6};
}

bool occurs(size_t kind, const std::vector<Equation>& rows) {
  return std::ranges::any_of(rows, [&](const Equation& row) { return row[kind] != 0; });
}

// Gauss-Jordan elimination. A kind of token that never occurs gets the price 0.
std::optional<std::array<double, kKinds>> solve(std::vector<Equation> rows) {
  constexpr double kZero = 1e-4;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (!occurs(kind, rows)) rows.emplace_back()[kind] = 1;
    const auto size = [&](const Equation& row) { return std::abs(row[kind]); };
    const auto pivot =
        std::ranges::max_element(rows.begin() + static_cast<ptrdiff_t>(kind), rows.end(), {}, size);
    if (pivot == rows.end() || size(*pivot) < kZero) return std::nullopt;
    std::swap(*pivot, rows[kind]);
    for (size_t other = 0; other < rows.size(); ++other) {
      const double factor = other == kind ? 0 : rows[other][kind] / rows[kind][kind];
      for (size_t column = 0; column <= kKinds; ++column)
        rows[other][column] -= factor * rows[kind][column];
    }
  }
  for (size_t rest = kKinds; rest < rows.size(); ++rest) {
    if (std::abs(rows[rest][kKinds]) > 1) return std::nullopt;
  }
  std::array<double, kKinds> prices{};
  for (size_t kind = 0; kind < kKinds; ++kind)
    prices[kind] = std::round(1e6 * rows[kind][kKinds] / rows[kind][kind]) / 1e6;
  return prices;
}

// The price of an uncached token at which these ratios give the recorded costs in sum.
double dollars_that_fit(const std::vector<RecordedCost>& costs, const models::Prices& prices) {
  double dollars = 0;
  int64_t bill = 0;
  for (const RecordedCost& cost : costs) {
    const Figures figures = total(models::count_side_request({prices}, cost.usage));
    dollars += cost.dollars;
    bill += figures.bill_with + figures.output_bill;
  }
  return bill > 0 ? 1e6 * dollars / real(bill) : 0;
}

}  // namespace

Model with_recorded_prices(const RecordedModel& recorded) {
  std::vector<Equation> equations(recorded.costs.size());
  std::ranges::transform(recorded.costs, equations.begin(), equation_of);
  std::optional<std::array<double, kKinds>> prices = solve(equations);
  // Where the costs cannot tell all prices apart, the usual ratios fill in, the surest first.
  const models::Prices usual = models::terms_of(recorded.model).prices;
  for (const auto& [kind, ratio] : {std::pair{kWrittenLong, usual.write_long},
                                    {kWritten, usual.write},
                                    {kOutput, usual.output},
                                    {kRead, usual.read}}) {
    if (prices || !occurs(kind, equations)) continue;
    equations.emplace_back(Equation{-ratio})[kind] = 1;
    prices = solve(equations);
  }
  Model model = recorded.model;
  if (!prices || (*prices)[kUncached] <= 0 || std::ranges::min(*prices) < 0) return model;
  const auto [input, read, write, write_long, output] = *prices;
  model.input_price = input;
  model.cache_read_price = read;
  model.cache_write_price = write > 0 || write_long == 0 ? write : input * usual.write;
  model.output_price = output;
  return model;
}

Pricing pricing_of(const Recording& recording, const std::string& model_id,
                   const Settings& settings, const Engine& engine) {
  const auto found = recording.models.find(model_id);
  const RecordedModel recorded = found == recording.models.end() ? RecordedModel() : found->second;
  models::Observed observed;
  for (const Turn& turn : recording.turns) {
    if (turn.message.model == model_id) observed.add(turn.message);
  }
  Model model = with_recorded_prices(recorded);
  const models::Terms own = models::terms_of(engine.with_options(model), observed);
  double dollars = settings.dollars_per_million.value_or(own.dollars_a_million);
  const bool is_given = settings.dollars_per_million || engine.with_options(model).input_price > 0;
  if (!is_given && !recorded.costs.empty())
    dollars = dollars_that_fit(recorded.costs, own.listed_prices);
  const bool is_assumed = model.id.empty() && recorded.costs.empty();
  if (dollars == 0 && is_assumed) dollars = kAssumedDollarsPerMillion;

  if (settings.read_price || settings.write_price || settings.output_price) {
    model.input_price = 1;
    model.cache_read_price = settings.read_price.value_or(own.listed_prices.read);
    model.cache_write_price = settings.write_price.value_or(own.listed_prices.write);
    model.output_price = settings.output_price.value_or(own.listed_prices.output);
  }
  model.context_limit = settings.context_limit.value_or(
      own.context_limit > 0 ? own.context_limit : kAssumedContextLimit);
  if (settings.write_price > 1) observed.cache = {};  // the flag outranks an automatic cache
  const models::Terms terms = models::terms_of(engine.with_options(model), observed);
  return {
      std::move(model),
      {terms.listed_prices, dollars, own.price_is_assumed && !is_given && recorded.costs.empty(),
       settings.prefix_tokens.value_or(models::kAssumedPrefixTokens),
       engine.describe().definition_tokens},
      is_assumed};
}

Usage usage_under(const Settings& settings, Usage recorded, size_t held_tokens) {
  if (settings.prefix_tokens) return {};
  if (settings.ignore_pauses) {
    for (size_t* missed : {&recorded.cache_write, &recorded.input}) {
      const size_t found =
          std::min(*missed, held_tokens - std::min(held_tokens, recorded.cache_read));
      *missed -= found;
      recorded.cache_read += found;
    }
    recorded.cache_write_long = std::min(recorded.cache_write_long, recorded.cache_write);
  }
  if (settings.write_price) {
    recorded.cache_write_long = 0;
    if (recorded.cache_write == 0 && settings.write_price > 1)
      recorded.cache_write = std::exchange(recorded.input, 0);
  }
  return recorded;
}

}  // namespace ctxfold::replay
