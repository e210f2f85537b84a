#include "replay/settings.h"

#include <algorithm>
#include <utility>

#include "ctxfold/archive.h"
#include "models/counting.h"
#include "models/meter.h"
#include "models/terms.h"

namespace ctxfold::replay {
namespace {

constexpr size_t kAssumedContextLimit = 1'000'000;
constexpr double kAssumedDollarsPerMillion = 3;  // for a recording with no model and no cost
constexpr const char* kTrialOptions =
    R"({"storage": {"kind": "memory"}, "debug": false, "keepCacheWarm": true})";

// The price of an uncached token at which these ratios give the recorded costs in sum.
double dollars_that_fit(const std::vector<RecordedCost>& costs, const models::Prices& prices) {
  double dollars = 0;
  int64_t bill = 0;
  for (const RecordedCost& cost : costs) {
    const Figures figures = total(models::count_side_request({prices}, cost.usage));
    dollars += cost.dollars;
    bill += figures.bill_with + figures.output_bill;
  }
  return bill > 0 ? 1e6 * dollars / static_cast<double>(bill) : 0;
}

}  // namespace

std::unique_ptr<Engine> trial_engine(const Settings& settings, const std::string& directory,
                                     std::string_view host) {
  return std::make_unique<Engine>(Setup{.options = settings.options,
                                        .worktree = directory,
                                        .host = std::string(host),
                                        .use_environment = settings.use_environment,
                                        .overrides = kTrialOptions,
                                        .guards_writes = hosts::find_host(host).guards_writes()});
}

std::map<std::string, Counted> counted_conversations(const Setup& setup) {
  Engine engine(setup);
  std::map<std::string, Counted> counted;
  try {
    Archive archive(engine);
    for (const ConversationFigures& one : archive.conversations(""))
      counted[one.id].figures = one.figures;
    for (const RequestRecord& request : archive.requests(""))
      counted[request.conversation].requests.push_back(request);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a replay needs no store
  }
  counted.erase("");
  return counted;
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
