// The results as text, as JSON and as the data of a page.
#include <algorithm>
#include <cmath>

#include "replay/results.h"
#include "report/bill.h"
#include "report/side_by_side.h"
#include "report/summary.h"
#include "report/table.h"
#include "text/json_lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

namespace json = boost::json;
using report::Bill, report::grouped, report::or_null, report::percent_text, report::saved_percent;

json::object describe_saving(const Figures& figures) {
  return {{"inputBillSavedPct", or_null(Bill::input(figures).saved())},
          {"wholeBillSavedPct", or_null(Bill::whole(figures).saved())},
          {"dollars", report::describe_dollars(figures)}};
}

json::object describe_fold(const Fold& fold) {
  constexpr size_t kLinesAtEachEnd = 4;
  constexpr size_t kMostRows = 800;
  constexpr size_t kWidest = 400;
  const auto cell = [](std::string_view line) {
    return report::printable(text::abbreviate(line, kWidest));
  };
  const std::optional<std::string> line_view = text::json_line_view(fold.original);
  const std::vector<report::Row> aligned = report::shorten_runs(
      report::align(line_view ? *line_view : fold.original, fold.view), kLinesAtEachEnd);
  json::array rows;
  for (const report::Row& row : std::span(aligned).first(std::min(aligned.size(), kMostRows))) {
    rows.push_back(json::object{{"line", row.line},
                                {"original", cell(row.original)},
                                {"view", row.view ? json::value(cell(*row.view)) : json::value()},
                                {"kept", row.kept},
                                {"leftOut", row.left_out}});
  }
  return {{"tool", fold.tool},
          {"subject", cell(fold.subject)},
          {"strategy", fold.strategy},
          {"tokensBefore", fold.tokens_before},
          {"tokensAfter", fold.tokens_after},
          {"moreRows", aligned.size() - rows.size()},
          {"rows", rows}};
}

}  // namespace

std::string Results::hosts_text() const {
  std::vector<std::string> headings{"Host",       "Model",       "Requests",
                                    "Whole bill", "Input saved", "Whole saved"};
  if (has_limits()) headings.emplace_back("Input saved, no limits");
  const size_t columns = headings.size();
  report::Table table(std::string("llrrrrr", columns), std::move(headings));
  for (const auto& [names, sums] : by_host_and_model_) {
    const Bill whole = Bill::whole(sums.real);
    std::vector<std::string> cells{names.first,
                                   names.second.empty() ? "-" : names.second,
                                   grouped(sums.real.requests),
                                   whole.text(whole.without),
                                   percent_text(Bill::input(sums.real).saved()),
                                   percent_text(whole.saved()),
                                   percent_text(Bill::input(sums.unlimited).saved())};
    cells.resize(columns);
    table.add(std::move(cells));
  }
  return table.text();
}

std::string Results::text() const {
  const Figures& sums = sums_.real;
  std::string text =
      text::concat("Replayed ", text::counted(size(), "conversation"),
                   ".\n\nctxfold would have saved ", report::saving_text(sums), ".\n");
  if (has_limits()) {
    text::append(text,
                 "Not with your setup: a host and a model with no limits on editing history "
                 "would allow ",
                 report::saving_text(sums_.unlimited), ".\n");
  }
  report::Table table = report::comparison_table(sums);
  const auto count = static_cast<int64_t>(size());
  table.add({count == 1 ? "Peak context" : "Peak context, mean", grouped(peak_without_ / count),
             grouped(peak_with_ / count), percent_text(saved_percent(peak_without_, peak_with_))});
  table.add({"Retrievals, by hindsight", "0", grouped(sums.retrievals)});
  text::append(text, '\n', table.text());
  if (count > 1) {
    std::vector<double> savings;
    savings.reserve(size());
    for (const Conversation& one : conversations_)
      savings.push_back(Bill::input(one.sums).saved().value_or(0));
    std::ranges::sort(savings);
    text::append(text, "\nInput bill saved by conversation: worst ", percent_text(savings.front()),
                 ", median ", percent_text(savings[savings.size() / 2]), ", best ",
                 percent_text(savings.back()), ".\n");
  }
  text::append(text, '\n', hosts_text(), report::breakdown_text(counts_), '\n');
  for (const std::string& note : notes()) text::append(text, note, '\n');
  return text;
}

json::object Results::json() const {
  const Figures& sums = sums_.real;
  json::object description = report::describe(counts_);
  for (const char* live_only : {"byDay", "misses", "errors"}) description.stable_erase(live_only);
  const auto count = static_cast<int64_t>(size());
  description["peakContextSavedPct"] = or_null(saved_percent(peak_without_, peak_with_));
  description["peakContextWith"] = peak_with_ / count;
  description["peakContextWithout"] = peak_without_ / count;
  description["conversations"] = count;
  const double thousandths =
      static_cast<double>(sums.cost_without) / static_cast<double>(sums.priced_bill);
  description["dollarsPerMillion"] =
      sums.priced_bill == 0 ? json::value() : json::value(std::round(thousandths * 1e3) / 1e6);
  description["withoutLimits"] = has_limits() ? describe_saving(sums_.unlimited) : json::value();
  const std::vector<std::string> said = notes();
  description["notes"] = json::array(said.begin(), said.end());
  description["skipped"] = skipped_;
  description["damagedLines"] = damaged_lines_;

  json::array models, conversations;
  for (const auto& [names, own] : by_host_and_model_) {
    json::object row = report::describe_briefly(own.real);
    row.insert({{"host", names.first},
                {"model", names.second},
                {"conversations", own.conversations},
                {"withoutLimits", describe_saving(own.unlimited)}});
    models.push_back(std::move(row));
  }
  for (const Conversation& one : conversations_) {
    json::object row{{"name", one.name},
                     {"format", one.format},
                     {"title", one.title},
                     {"models", json::array(one.models.begin(), one.models.end())}};
    const json::object figures = report::describe_briefly(one.sums);
    row.insert(figures.begin(), figures.end());
    conversations.push_back(std::move(row));
  }
  description["byModel"] = std::move(models);
  description["byConversation"] = std::move(conversations);
  return description;
}

json::object Results::page_data() const {
  json::object data = json();
  data["kind"] = "replay";
  json::array charted, folds;
  for (const Conversation& one : conversations_)
    charted.push_back(report::describe_chart(one.name, one.title, one.sums, one.requests));
  for (const Fold& fold : largest_folds_) folds.push_back(describe_fold(fold));
  data["charted"] = std::move(charted);
  data["largestFolds"] = std::move(folds);
  return data;
}

}  // namespace ctxfold::replay
