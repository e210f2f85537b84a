#include "report/bill.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "models/meter.h"
#include "report/table.h"
#include "text/strings.h"

namespace ctxfold::report {

std::optional<double> percent(int64_t part, int64_t whole) {
  if (whole == 0) return std::nullopt;
  return std::round(1000 * real(part) / real(whole)) / 10 + 0.0;  // the sum turns -0 into 0
}

Comparison Comparison::input_bill(const Figures& figures) {
  if (figures.priced_bill > 0) return {"Input bill", figures.cost_without, figures.cost_with, true};
  return {"Input bill", figures.bill_without, figures.bill_with, false, " tokens"};
}

Comparison Comparison::whole_bill(const Figures& figures) {
  const Comparison input = input_bill(figures);
  const int64_t output = input.is_money ? figures.output_cost : figures.output_bill;
  return {"Whole bill", input.without + output, input.with + output, input.is_money, input.unit};
}

Comparison Comparison::tokens_sent(const Figures& figures) {
  return {"Tokens sent", figures.sent_without, figures.sent_with};
}

std::string Comparison::text(int64_t amount) const {
  return is_money ? models::dollars_text(amount) : grouped(amount) + unit;
}

std::string saving_text(const Figures& figures) {
  const Comparison input = Comparison::input_bill(figures);
  return text::concat(input.is_money ? saved_money_text(figures) + ": " : "",
                      percent_text(input.saved()), " of the input bill, and ",
                      percent_text(Comparison::whole_bill(figures).saved()), " of the whole bill");
}

std::string saved_money_text(const Figures& figures) {
  const Comparison input = Comparison::input_bill(figures);
  return input.is_money ? input.text(input.without - input.with) : "-";
}

std::string money_note(const Figures& figures) {
  if (figures.priced_bill == 0)
    return "No prices are known, so bills are in uncached input tokens.";
  std::string note = "Money is at list prices; a subscription pays in quota instead.";
  const auto add = [&](int64_t bill, const char* words) {
    if (bill > 0)
      text::append(note, ' ', percent_text(percent(bill, figures.bill_without)),
                   " of the input went to models ", words);
  };
  add(figures.assumed_bill,
      "that the catalogue does not list, for which their line's last price is assumed.");
  add(figures.bill_without - figures.priced_bill,
      "with no known price, which the sums of money leave out. The `models` option can price "
      "them.");
  return note;
}

std::optional<double> dollars_per_million(const Figures& figures) {
  if (figures.priced_bill == 0) return std::nullopt;
  return std::round(1e3 * real(figures.cost_without) / real(figures.priced_bill)) / 1e6;
}

std::string what_ctxfold_does(const SeenModel& seen) {
  // In the order of SeenModel::Reach.
  constexpr std::array kSentences{
      "ctxfold folds results as they arrive, and old ones in batches when that pays.",
      "The model binds its reasoning to what was sent, so ctxfold folds results as they arrive and "
      "never changes a sent one.",
      "The host keeps each result as it was first sent, so ctxfold folds results only as they "
      "arrive.",
      "The options turn batches off, so ctxfold folds results only as they arrive."};
  return text::concat(kSentences.at(static_cast<size_t>(seen.reach)),
                      seen.is_priced ? "" : " Its prices are unknown, so no money is counted.");
}

std::vector<BillPart> parts_of(const Figures& figures) {
  std::vector<BillPart> parts{
      {"prefix", "Host's prefix: system prompt and tools", figures.prefix_bill},
      {"toolResults", "Tool results", figures.results_bill},
      {"toolInputs", "Tool inputs", figures.inputs_bill},
      {"reasoningAndText", "Agent's reasoning and text, sent again", figures.agent_bill},
      {"prompts", "Prompts, host's reminders and images", figures.user_bill},
      {"records", "Records of old turns", figures.records_bill},
      {"cacheMisses", "Cache misses", figures.missed_bill},
      {"sideRequests", "Summaries and cache warming", figures.side_bill},
      {"ctxfold", "ctxfold's tools, retrievals and reading again", figures.own_bill},
      {"output", "Output", figures.output_bill}};
  int64_t sum = 0;
  for (const BillPart& part : parts) sum += part.bill;
  for (BillPart& part : parts) part.share = percent(part.bill, sum);
  return parts;
}

int64_t net_tokens(const Figures& figures) {
  return figures.tokens_before - figures.tokens_after - figures.retrieved_tokens;
}

std::vector<Group> groups(const Counts& counts, std::string CountKey::* name) {
  std::map<std::string, Figures> sums;
  for (const auto& [key, figures] : counts) {
    if (!(key.*name).empty()) sums[key.*name] += figures;
  }
  std::vector<Group> ordered(sums.begin(), sums.end());
  if (name == &CountKey::day) return ordered;
  std::ranges::stable_sort(ordered, std::greater(), [](const Group& group) {
    const Figures& own = group.second;
    return std::pair(std::max(own.sent_without, own.sent_with), net_tokens(own));
  });
  return ordered;
}

std::vector<Group> largest_tools(const Counts& counts) {
  constexpr ptrdiff_t kMostRows = 12;
  std::vector<Group> tools = groups(counts, &CountKey::tool);
  if (std::ssize(tools) <= kMostRows) return tools;
  // ctxfold's own cost is never tucked away among the rest.
  const auto rest = std::stable_partition(
      tools.begin() + kMostRows - 1, tools.end(),
      [](const Group& tool) { return tool.second.sent_without == 0 && tool.second.sent_with > 0; });
  if (tools.end() - rest < 2) return tools;
  Group others{text::concat('(', tools.end() - rest, " others)"), {}};
  for (auto tool = rest; tool != tools.end(); ++tool) others.second += tool->second;
  tools.erase(rest, tools.end());
  tools.push_back(std::move(others));
  return tools;
}

}  // namespace ctxfold::report
