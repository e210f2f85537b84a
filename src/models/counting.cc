#include "models/request_meter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "text/strings.h"

namespace ctxfold::models {
namespace {

Figures bills_of(const MeteredRequest& request) {
  const auto nanodollars = [&](int64_t bill) {
    return std::llround(real(bill) * request.dollars_per_million * 1000);
  };
  Figures figures{.bill_with = std::llround(request.charge[kWith].bill),
                  .bill_without = std::llround(request.charge[kWithout].bill),
                  .reported_input = static_cast<int64_t>(input_tokens(request.reported)),
                  .reported_cached = static_cast<int64_t>(request.reported.cache_read),
                  .output_bill = std::llround(request.output_bill)};
  figures.priced_bill = request.dollars_per_million > 0 ? figures.bill_without : 0;
  figures.assumed_bill = request.price_is_assumed ? figures.priced_bill : 0;
  figures.cost_with = nanodollars(figures.bill_with);
  figures.cost_without = nanodollars(figures.bill_without);
  figures.output_cost = nanodollars(figures.output_bill);
  return figures;
}

// Every token pays the price of a cached one. What the request costs beyond that falls to its new
// tokens, and to cache misses as far as older ones were not found.
void share_out(const MeteredRequest& request, Figures& figures) {
  constexpr std::array<int64_t Figures::*, kFirstTool + 1> kPartOfSource{
      &Figures::prefix_bill, &Figures::own_bill,  &Figures::user_bill,    &Figures::agent_bill,
      &Figures::inputs_bill, &Figures::user_bill, &Figures::records_bill, &Figures::results_bill};
  const Charge& charge = request.charge[kWith];
  const auto new_in = [](const Source& source) {
    return real(std::max<int64_t>(source.new_tokens, 0));
  };
  double all_new = 0;
  for (const Source& source : request.sources) all_new += new_in(source);
  const double surcharge = charge.bill - request.own_calls_bill - charge.read_bill;
  const double written = std::max({1.0, all_new, real(charge.tokens - charge.cached_tokens)});
  const double read_price = charge.read_bill / std::max(1.0, real(charge.tokens));
  figures.own_bill = std::llround(request.own_calls_bill);
  for (size_t number = 0; number < request.sources.size(); ++number) {
    const Source& source = request.sources[number];
    figures.*kPartOfSource[std::min<size_t>(number, kFirstTool)] += std::llround(
        read_price * real(source.tokens[kWith]) + surcharge * new_in(source) / written);
  }
  figures.missed_bill = std::llround(surcharge * (1 - all_new / written));
}

void count_compaction(const MeteredRequest& request, Figures& figures) {
  const Prices& prices = request.prices;
  const double nanodollars = 1000 * request.dollars_per_million;
  const Charge& without = request.charge[kWithout];
  const auto cached = real(std::min(request.folded_tokens, without.cached_tokens));
  if (!request.extra_turn)
    figures.compaction_saving =
        std::llround(nanodollars * request_cost(prices, real(request.folded_tokens), cached));
  if (!request.compaction) return;
  figures.compactions = 1;
  figures.compaction_cost = std::llround(
      nanodollars * (request.read_again_bill +
                     rewrite_cost(prices, real(request.charge[kWith].rewritten_tokens))));
}

}  // namespace

Counts count_request(const MeteredRequest& request) {
  Counts counts;
  Figures& figures = counts[{}] = bills_of(request);
  share_out(request, figures);
  ++(request.extra_turn ? figures.extra_turns : figures.requests);
  figures.estimated_requests = !request.extra_turn && figures.reported_input == 0 ? 1 : 0;
  figures.batches = request.batch && !request.compaction ? 1 : 0;
  count_compaction(request, figures);
  figures.rewrites_with = request.charge[kWith].rewritten_tokens > 0 ? 1 : 0;
  figures.rewrites_without = request.charge[kWithout].rewritten_tokens > 0 ? 1 : 0;
  figures.rewritten_tokens = request.batch ? request.charge[kWith].rewritten_tokens : 0;
  figures.growth = std::abs(request.growth);
  figures.growth_error = std::abs(request.growth_error);
  if (request.compaction) {
    counts[{.strategy = kRecordStrategy}] = {.folds = 1,
                                             .tokens_before = request.tokens_before,
                                             .tokens_after = request.charge[kWith].tokens};
  }
  for (const Source& source : request.sources) {
    if (source.tokens[kWith] == 0 && source.tokens[kWithout] == 0) continue;
    counts[{.tool = source.name}] +=
        {.sent_with = source.tokens[kWith], .sent_without = source.tokens[kWithout]};
  }
  return counts;
}

Counts count_side_request(const Tariff& tariff, const Usage& usage) {
  const MeteredRequest request = RequestMeter(kWithout).settle(
      {tariff.prices, tariff.dollars_per_million, tariff.price_is_assumed}, 0, {.usage = usage});
  const Charge& charge = request.charge[kWithout];
  Figures figures = bills_of(request);
  figures.side_bill = figures.bill_with;
  return {{{}, figures},
          {{.tool = "(summaries, cache warming)"},
           {.sent_with = charge.tokens, .sent_without = charge.tokens}}};
}

Figures fold_figures(size_t tokens_before, size_t tokens_after) {
  return {.folds = 1,
          .tokens_before = static_cast<int64_t>(tokens_before),
          .tokens_after = static_cast<int64_t>(tokens_after)};
}

std::string compactions_and_renewals(const Figures& sums) {
  std::string text;
  const bool is_money = sums.priced_bill > 0;
  if (sums.compactions > 0) {
    text = text::counted(sums.compactions, "compaction");
    if (is_money) {
      text::append(text, " saved ", dollars_text(sums.compaction_saving), " and cost ",
                   dollars_text(sums.compaction_cost),
                   " in cache rewrites and reading again, not counting retrievals");
    }
    text += '.';
  }
  if (sums.renewals > 0) {
    text::append(text, text.empty() ? "" : " ", text::counted(sums.renewals, "cache renewal"),
                 is_money ? " cost " + dollars_text(sums.renewal_cost) : "", '.');
  }
  return text;
}

RequestRecord record_of(const MeteredRequest& request) {
  return {.context_with = request.charge[kWith].tokens,
          .context_without = request.charge[kWithout].tokens,
          .bill_with = std::llround(request.charge[kWith].bill),
          .bill_without = std::llround(request.charge[kWithout].bill),
          .batch = request.batch,
          .extra_turn = request.extra_turn};
}

}  // namespace ctxfold::models
