#include "report/summary.h"

#include <algorithm>
#include <boost/json/array.hpp>
#include <boost/json/value.hpp>
#include <cmath>

#include "report/table.h"
#include "text/strings.h"

namespace ctxfold::report {
namespace {

namespace json = boost::json;
using store::CountKey;
using store::Figures;
using Group = std::pair<std::string, Figures>;

std::optional<double> share(int64_t part, int64_t whole) {
  return percent(static_cast<double>(part), static_cast<double>(whole));
}

int64_t net_tokens(const Figures& figures) {
  return figures.tokens_before - figures.tokens_after - figures.retrieved_tokens;
}

// Days are in order of time, and the others by weight.
std::vector<Group> groups(const store::Counts& counts, std::string CountKey::* name) {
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

std::string bills_text(const store::Counts& counts, std::string CountKey::* name,
                       const std::string& heading) {
  Table table("lrrrrrrr", {heading, "Requests", "Folds", "Retrievals", "Batches",
                           "Net tokens folded", "Bill saved", "Cache hits"});
  for (const auto& [label, sums] : groups(counts, name)) {
    table.add({label, grouped(sums.requests), grouped(sums.folds), grouped(sums.retrievals),
               grouped(sums.batches), grouped(net_tokens(sums)),
               percent_text(saved_percent(sums.bill_without, sums.bill_with)),
               percent_text(share(sums.reported_cached, sums.reported_input))});
  }
  return table.text();
}

std::string tools_text(const store::Counts& counts) {
  Table table("lrrrrr",
              {"Tool", "Sent without", "Sent with", "Folds", "Retrievals", "Net tokens folded"});
  constexpr size_t kMostRows = 12;
  std::vector<Group> tools = groups(counts, &CountKey::tool);
  if (tools.size() > kMostRows) {
    Group others{text::concat('(', tools.size() - kMostRows + 1, " others)"), {}};
    for (; tools.size() >= kMostRows; tools.pop_back()) others.second += tools.back().second;
    tools.push_back(std::move(others));
  }
  for (const auto& [label, sums] : tools) {
    table.add({label, grouped(sums.sent_without), grouped(sums.sent_with), grouped(sums.folds),
               grouped(sums.retrievals), grouped(net_tokens(sums))});
  }
  return table.text();
}

std::string strategies_text(const store::Counts& counts) {
  Table table("lrrrrrr", {"Strategy", "Folds", "Tokens before", "Tokens after", "Retrievals",
                          "Retrieval rate", "Net tokens folded"});
  for (const auto& [label, sums] : groups(counts, &CountKey::strategy)) {
    table.add({label, grouped(sums.folds), grouped(sums.tokens_before), grouped(sums.tokens_after),
               grouped(sums.retrievals), percent_text(share(sums.retrievals, sums.folds)),
               grouped(net_tokens(sums))});
  }
  return table.text();
}

}  // namespace

std::optional<double> percent(double part, double whole) {
  if (whole == 0) return std::nullopt;
  return std::round(1000 * part / whole) / 10 + 0.0;  // the sum turns -0 into 0
}

std::optional<double> saved_percent(int64_t without, int64_t with) {
  return share(without - with, without);
}

json::value or_null(std::optional<double> number) {
  return number ? json::value(*number) : json::value();
}

Figures total(const store::Counts& counts) {
  Figures sum;
  for (const auto& [key, figures] : counts) sum += figures;
  return sum;
}

json::object describe(const Figures& figures) {
  json::object description{
      {"inputBillSavedPct", or_null(saved_percent(figures.bill_without, figures.bill_with))},
      {"tokensSentSavedPct", or_null(saved_percent(figures.sent_without, figures.sent_with))},
      {"extraTurnsPct", or_null(share(figures.extra_turns, figures.requests))},
      {"retrievalRatePct", or_null(share(figures.retrievals, figures.folds))},
      {"cacheHitPct", or_null(share(figures.reported_cached, figures.reported_input))},
      {"netTokensFolded", net_tokens(figures)}};
  for (const auto& [name, figure] : store::kFigureNames) description[name] = figures.*figure;
  return description;
}

json::object describe(const store::Counts& counts) {
  json::object description = describe(total(counts));
  for (const auto& [list, name] : {std::pair{"byDay", &CountKey::day},
                                   {"byHost", &CountKey::host},
                                   {"byTool", &CountKey::tool},
                                   {"byStrategy", &CountKey::strategy}}) {
    json::array rows;
    for (const auto& [label, sums] : groups(counts, name)) {
      json::object row{{"name", label}};
      const json::object figures = describe(sums);
      row.insert(figures.begin(), figures.end());
      rows.push_back(std::move(row));
    }
    description[list] = std::move(rows);
  }
  return description;
}

json::object describe_series(std::span<const store::RequestRecord> requests) {
  json::array context_with, context_without, bill_with, bill_without, batches, retrievals;
  for (const store::RequestRecord& request : requests) {
    if (request.extra_turn && !bill_with.empty()) {
      context_with.back() = request.context_with;
      bill_with.back().get_int64() += request.bill_with;
      retrievals.emplace_back(bill_with.size() - 1);
    } else {
      context_with.emplace_back(request.context_with);
      context_without.emplace_back(request.context_without);
      bill_with.emplace_back(request.bill_with);
      bill_without.emplace_back(request.bill_without);
    }
    if (request.batch) batches.emplace_back(bill_with.size() - 1);
  }
  return {{"contextWith", std::move(context_with)}, {"contextWithout", std::move(context_without)},
          {"billWith", std::move(bill_with)},       {"billWithout", std::move(bill_without)},
          {"batches", std::move(batches)},          {"retrievals", std::move(retrievals)}};
}

std::string breakdown_text(const store::Counts& counts) {
  std::string text;
  for (const std::string& table :
       {bills_text(counts, &CountKey::day, "Day"), bills_text(counts, &CountKey::host, "Host"),
        tools_text(counts), strategies_text(counts)}) {
    if (!table.empty()) text += '\n' + table;
  }
  return text;
}

}  // namespace ctxfold::report
