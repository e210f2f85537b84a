#include "report/report.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <cmath>
#include <span>
#include <utility>

#include "models/meter.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::report {
namespace {

namespace json = boost::json;
using json::value_from;

void write(std::string& text, const json::value& value) {
  const char* separator = "";
  if (const json::object* object = value.if_object()) {
    text += '{';
    for (const auto& [key, member] : *object) {
      text += std::exchange(separator, ",") + json::serialize(key) + ':';
      write(text, member);
    }
    text += '}';
  } else if (const json::array* array = value.if_array()) {
    text += '[';
    for (const json::value& item : *array) write(text += std::exchange(separator, ","), item);
    text += ']';
  } else if (const double* number = value.if_double()) {
    text += number_text("%.15g", *number);
  } else {
    text += json::serialize(value);
  }
}

double dollars(int64_t cost) { return std::round(real(cost) / 1e3) / 1e6; }

json::value describe_dollars(const Figures& figures) {
  if (figures.priced_bill == 0) return nullptr;
  return json::object{{"saved", dollars(figures.cost_without - figures.cost_with)},
                      {"inputWith", dollars(figures.cost_with)},
                      {"inputWithout", dollars(figures.cost_without)},
                      {"output", dollars(figures.output_cost)},
                      {"compactionSaving", dollars(figures.compaction_saving)},
                      {"compactionCost", dollars(figures.compaction_cost)},
                      {"renewals", dollars(figures.renewal_cost)},
                      {"complete", figures.is_priced()},
                      {"assumed", figures.assumed_bill > 0}};
}

Table parts_table(const Figures& figures) {
  Table table("lr", {"Where the rest of the bill goes", "Share"});
  for (const BillPart& part : parts_of(figures)) {
    if (part.bill > 0) table.add({part.name, percent_text(part.share)});
  }
  return table;
}

Table tools_table(const Counts& counts) {
  Table table("lrrrrr",
              {"Tool", "Sent without", "Sent with", "Folds", "Retrievals", "Net tokens folded"});
  for (const auto& [label, sums] : largest_tools(counts)) {
    table.add({label, grouped(sums.sent_without), grouped(sums.sent_with), grouped(sums.folds),
               grouped(sums.retrievals), grouped(net_tokens(sums))});
  }
  return table;
}

}  // namespace

Table comparison_table(const Figures& figures, const std::optional<Comparison>& peak) {
  Table table("lrrr", {"", "Without", "With ctxfold", "Saved"});
  const auto add = [&](const Comparison& row) {
    table.add({row.name, row.text(row.without), row.text(row.with), percent_text(row.saved())});
  };
  add(Comparison::input_bill(figures));
  add(Comparison::whole_bill(figures));
  add(Comparison::tokens_sent(figures));
  table.add(
      {"Requests", grouped(figures.requests), grouped(figures.requests + figures.extra_turns)});
  table.add({"Cache rewrites", grouped(figures.rewrites_without), grouped(figures.rewrites_with)});
  if (!peak) return table;
  add(*peak);
  table.add({"Retrievals, by hindsight", "0", grouped(figures.retrievals)});
  return table;
}

Section strategies_section(const Counts& counts) {
  Table table("lrrrrrr", {"Strategy", "Folds", "Tokens before", "Tokens after", "Retrievals",
                          "Retrieval rate", "Net tokens folded"});
  for (const auto& [label, sums] : groups(counts, &CountKey::strategy)) {
    table.add({label, grouped(sums.folds), grouped(sums.tokens_before), grouped(sums.tokens_after),
               grouped(sums.retrievals), percent_text(percent(sums.retrievals, sums.folds)),
               grouped(net_tokens(sums))});
  }
  return {"strategies", "What was folded",
          "A high retrieval rate means that a strategy hides what the agent needs.",
          std::move(table)};
}

json::object describe(const Figures& figures, json::object description) {
  description.insert(
      {{"inputBillSavedPct", value_from(Comparison::input_bill(figures).saved())},
       {"wholeBillSavedPct", value_from(Comparison::whole_bill(figures).saved())},
       {"wholeBillWith", figures.bill_with + figures.output_bill},
       {"wholeBillWithout", figures.bill_without + figures.output_bill},
       {"dollars", describe_dollars(figures)},
       {"tokensSentSavedPct", value_from(Comparison::tokens_sent(figures).saved())},
       {"extraTurnsPct", value_from(percent(figures.extra_turns, figures.requests))},
       {"retrievalRatePct", value_from(percent(figures.retrievals, figures.folds))},
       {"cacheHitPct", value_from(percent(figures.reported_cached, figures.reported_input))},
       {"netTokensFolded", net_tokens(figures)},
       {"estimatedRequests", figures.estimated_requests},
       {"repeatedReads", figures.repeated_reads},
       {"compactions", figures.compactions},
       {"renewals", figures.renewals}});
  for (const auto& [name, figure] : std::span(kFigureNames).first(kPrintedFigures))
    description[name] = figures.*figure;
  return description;
}

std::string json_line(const json::value& value) {
  std::string text;
  write(text, value);
  return text::to_valid_utf8(text) + '\n';
}

std::string Report::text() const {
  std::string text = opening;
  const auto add = [&](const std::string& lines) { text += lines.empty() ? "" : '\n' + lines; };
  for (const Section& section : sections) add(section.table.text());
  add(parts_table(total(counts)).text());
  add(tools_table(counts).text());
  add(strategies_section(counts).table.text());
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text::append(text, printable(note), '\n');
  if (!advice.empty()) add("What else would have saved you most, each by itself:\n");
  for (const Tip& tip : advice) {
    add(text::concat(models::dollars_text(tip.cost), " (", percent_text(tip.share), ")  ",
                     printable(tip.change), "\n    ", printable(tip.setting), '\n'));
  }
  return text;
}

std::string Report::json() const {
  const Figures all = total(counts);
  json::object description = describe(all);
  description["growthErrorPct"] = value_from(percent(all.growth_error, all.growth));
  json::array& parts = description["billByPart"].emplace_array();
  for (const BillPart& part : parts_of(all)) {
    parts.push_back(json::object{{"name", part.key},
                                 {"label", part.name},
                                 {"bill", part.bill},
                                 {"sharePct", value_from(part.share)}});
  }
  for (const auto& [list, name] : {std::pair{"byDay", &CountKey::day},
                                   {"byHost", &CountKey::host},
                                   {"byTool", &CountKey::tool},
                                   {"byStrategy", &CountKey::strategy}}) {
    json::array& named = description[list].emplace_array();
    for (const auto& [label, sums] : groups(counts, name))
      named.push_back(describe(sums, {{"name", label}}));
  }
  json::array& rows = description["byConversation"].emplace_array();
  for (const Conversation& one : conversations) {
    json::object row{{"name", one.id},
                     {"title", one.title},
                     {command == "replay" ? "format" : "host", one.host},
                     {"models", value_from(one.models)}};
    if (!one.last_day.empty()) row["lastDay"] = one.last_day;
    rows.push_back(describe(one.figures, std::move(row)));
  }
  description.insert(details.begin(), details.end());
  for (const Tip& tip : advice) {
    description["advice"].as_array().push_back(json::object{{"kind", tip.kind},
                                                            {"dollars", dollars(tip.cost)},
                                                            {"wholeBillPct", value_from(tip.share)},
                                                            {"change", tip.change},
                                                            {"setting", tip.setting}});
  }
  return json_line(description);
}

}  // namespace ctxfold::report
