// The page of --html. Its script only draws the charts.
#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <cmath>
#include <span>

#include "ctxfold/ctxfold.h"
#include "models/meter.h"
#include "platform/files.h"
#include "report/report.h"
#include "report/side_by_side.h"
#include "text/json_tree.h"
#include "text/strings.h"
#include "text/utf8.h"

// page/page.html with its styles and script, which page/embed.js writes at build time.
extern "C" const char ctxfold_page[];

namespace ctxfold::report {
namespace {

// Text is escaped as it is added, so a tool's output never becomes markup.
struct Html {
  void add(const Html& more) { markup += more.markup; }
  void add(std::string_view text) {
    for (const char byte : text)
      markup += byte == '<' ? "&lt;" : byte == '&' ? "&amp;" : std::string_view(&byte, 1);
  }

  std::string markup;
};

// `tag` is a name and any attributes. It must hold no text from a conversation.
Html element(std::string_view tag, const auto&... children) {
  Html html{text::concat('<', tag, '>')};
  (html.add(children), ...);
  text::append(html.markup, "</", tag.substr(0, tag.find(' ')), '>');
  return html;
}

Html card(std::string_view id, std::string_view title, std::string_view lead,
          const auto&... content) {
  return element(text::concat("section class=card id=", id),
                 element("header", element("h2", title), element("p class=lead", lead)),
                 content...);
}

// "1.23M"
std::string compact(int64_t number) {
  auto value = static_cast<double>(number);
  constexpr std::array kUnits{"", "K", "M", "B", "T"};
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < kUnits.size(); ++unit) value /= 1000;
  return number_text("%.3g", value) + kUnits[unit];
}

std::string from_to(int64_t before, int64_t after) {
  return compact(before) + " → " + compact(after);
}
std::string lower_by(double saved) {
  return percent_text(std::abs(saved)) + (saved < 0 ? " higher" : " lower");
}
Html gain_or_loss(double saved, std::string_view words) {
  return element(saved < 0 ? "span class=loss" : "span class=gain", words);
}

Html tile(std::string_view name, const auto& value, std::string_view detail) {
  return element("div class=tile", element("dt class=note", name), element("dd class=value", value),
                 element("dd class=note", detail));
}

Html tile(const Comparison& row) {
  const double saved = row.saved().value_or(0);
  const char* sign = saved < 0 ? "+" : saved > 0 ? "−" : "";
  return tile(row.name, gain_or_loss(saved, sign + percent_text(std::abs(saved))),
              row.is_money ? row.text(row.without) + " → " + row.text(row.with)
                           : from_to(row.without, row.with));
}

Html headline(const Report& report, const Figures& sums) {
  const std::optional<double> saved = Comparison::whole_bill(sums).saved();
  const Html verdict =
      saved
          ? element("h1", report.is_hypothetical ? "The bill would have been " : "The bill was ",
                    gain_or_loss(*saved, saved == 0 ? "the same" : lower_by(*saved)))
          : element("h1", sums.folds > 0 ? "No requests seen, so no bill" : "Nothing counted yet");
  Html tiles;
  if (sums.requests == 0) {
    tiles = tile("Folds", grouped(sums.folds),
                 from_to(sums.tokens_before, sums.tokens_after) + " tokens");
  } else {
    const std::optional<double> hits = percent(sums.reported_cached, sums.reported_input);
    tiles.add(tile(Comparison::input_bill(sums)));
    tiles.add(tile(Comparison::whole_bill(sums)));
    tiles.add(tile(Comparison::tokens_sent(sums)));
    tiles.add(report.peak ? tile(*report.peak)
                          : tile("Cache hits", percent_text(hits),
                                 hits ? "provider's figure" : "not reported"));
    tiles.add(tile("Cache rewrites", grouped(sums.rewrites_with),
                   grouped(sums.rewrites_without) + " without ctxfold"));
  }
  tiles.add(tile("Retrievals", grouped(sums.retrievals),
                 "in " + text::counted(sums.extra_turns, "extra turn")));
  return element("header", element("p class=code", element("b", "ctxfold"), " ", report.command),
                 verdict, element("p class=lead", sums.requests > 0 ? report.lead : ""),
                 element("dl class=tiles", tiles));
}

Html bar(std::string_view side, int64_t size, int64_t largest, std::string_view label) {
  return element(
      "div class=bar",
      element(text::concat("i class=", side, " style='--share:", size, '/', largest, "'")), label);
}

Html key(std::string_view swatch, std::string_view meaning) {
  return element("span", element(text::concat("i class='", swatch, "'")), meaning);
}

Html parts_card(const Figures& sums) {
  const std::vector<BillPart> parts = parts_of(sums);
  const int64_t largest = std::ranges::max(parts, {}, &BillPart::bill).bill;
  Html rows;
  for (const BillPart& part : parts) {
    if (part.share <= 0) continue;
    rows.add(element("dt", part.name));
    rows.add(element("dd", bar("without", part.bill, largest, percent_text(part.share))));
  }
  if (rows.markup.empty()) return {};
  return card("parts", "Where the rest of the bill goes", "Of the whole bill with ctxfold.",
              element("dl class=bars", rows));
}

Html sources_card(const Counts& counts) {
  const std::vector<Group> tools = largest_tools(counts);
  int64_t largest = 0;
  for (const auto& [name, sums] : tools)
    largest = std::max({largest, sums.sent_without, sums.sent_with});
  if (largest == 0) return {};
  Html rows;
  for (const auto& [name, sums] : tools) {
    if (sums.sent_without == 0 && sums.sent_with == 0) continue;
    const bool is_tool = !name.starts_with('(') || !name.ends_with(')');
    rows.add(is_tool ? element("dt class=code", name)
                     : element("dt", name.substr(1, name.size() - 2)));
    rows.add(element("dd", bar("without", sums.sent_without, largest, compact(sums.sent_without)),
                     bar("with", sums.sent_with, largest, compact(sums.sent_with))));
  }
  return card("sources", "Where the tokens go",
              "Summed over all requests: a result counts each time it is sent.",
              element("dl class=bars", rows),
              element("p class='legend note'", key("without", "Without ctxfold"),
                      key("with", "With ctxfold")));
}

Html table_card(const Section& section) {
  const Table& table = section.table;
  if (table.rows().size() == 1) return {};
  Html rows;
  for (const std::vector<std::string>& row : table.rows()) {
    const char* tag = rows.markup.empty() ? "th class=" : "td class=";
    Html cells;
    for (size_t column = 0; column < row.size(); ++column)
      cells.add(element(text::concat(tag, table.alignment()[column]), row[column]));
    rows.add(element("tr", cells));
  }
  return card(section.id, section.title, section.lead,
              element("div class=scrolls", element("table class=figures", rows)));
}

// A `Conversation` of page/main.ts. An extra turn is merged into the request before it.
std::string chart_data(const Conversation& chart) {
  boost::json::array requests, batches, retrievals;
  for (const RequestRecord& request : chart.requests) {
    if (request.extra_turn && !requests.empty()) {
      requests.back().at(1) = request.context_with;
      requests.back().at(3).get_int64() += request.bill_with;
      retrievals.emplace_back(requests.size() - 1);
    } else {
      requests.push_back(
          {request.context_without, request.context_with, request.bill_without, request.bill_with});
    }
    if (request.batch) batches.emplace_back(requests.size() - 1);
  }
  const std::string lead = text::concat(
      text::counted(requests.size(), "request"), " · ", text::counted(batches.size(), "rewrite"),
      " · ", text::counted(retrievals.size(), "extra turn"), " · input bill ",
      lower_by(Comparison::input_bill(chart.figures).saved().value_or(0)));
  return serialize(
      boost::json::object{{"lead", lead},
                          {"dollarsPerMillion", dollars_per_million(chart.figures).value_or(0)},
                          {"requests", std::move(requests)},
                          {"batches", std::move(batches)},
                          {"retrievals", std::move(retrievals)}});
}

Html charts_card(std::vector<Conversation> charts) {
  std::erase_if(charts, [](const Conversation& chart) { return chart.requests.empty(); });
  if (charts.empty()) return {};
  std::ranges::stable_sort(charts, std::greater(), [](const Conversation& chart) {
    return std::pair(chart.figures.cost_without, chart.figures.bill_without);
  });
  // Names that are paths go without the folder that all of them share.
  std::string_view shared = charts[0].id;
  for (const Conversation& chart : charts)
    shared = {shared.begin(), std::ranges::mismatch(shared, chart.id).in1};
  Html options;
  for (const Conversation& chart : charts) {
    const std::string when =
        chart.last_day.empty() ? "" : text::concat(", ", chart.host, ", ", chart.last_day);
    options.add(element(text::concat("option value='", chart_data(chart), "'"), chart.title,
                        chart.title.empty() ? "" : " · ", chart.id.substr(shared.rfind('/') + 1),
                        when));
  }
  return card("requests", "One conversation, request by request", "The charts need JavaScript.",
              element("select aria-label=Conversation", options),
              element("div class=charts", element("figure"), element("figure")),
              element("p class='legend note'", key("line without", "Without ctxfold"),
                      key("line with", "With ctxfold"), key("batch", "Batch or compaction"),
                      key("retrieval", "Extra turn")));
}

// The original beside its view.
Html fold_details(const Fold& fold, bool is_open) {
  constexpr size_t kLinesAtEachEnd = 4;
  constexpr size_t kMostRows = 800;
  constexpr size_t kWidest = 400;
  const auto cell = [](std::string_view line) {
    return printable(text::abbreviate(line, kWidest));
  };
  const std::optional<std::string> line_view = text::json_line_view(fold.original);
  const std::vector<Row> rows =
      shorten_runs(align(line_view ? *line_view : fold.original, fold.view), kLinesAtEachEnd);
  Html lines =
      element("tr", element("th"), element("th", "Original"), element("th", "What the model sees"));
  for (const Row& row : std::span(rows).first(std::min(rows.size(), kMostRows))) {
    const char* left = row.left_out > 0 ? "td class='hidden more'"
                       : row.kept       ? "td"
                       : row.line > 0   ? "td class=hidden"
                                        : "td class=none";
    const char* right = !row.view ? "td class=none" : row.kept ? "td" : "td class=written";
    lines.add(
        element("tr", element(left, row.line > 0 ? std::to_string(row.line) : ""),
                element(left, row.left_out > 0 ? "⋮ " + text::counted(row.left_out, "more line")
                                               : cell(row.original)),
                element(right, cell(row.view.value_or("")))));
  }
  Html pane = element("table class=lines", lines);
  if (rows.size() > kMostRows)
    pane.add(element("p class=note", text::counted(rows.size() - kMostRows, "further row")));
  const std::string sizes =
      from_to(static_cast<int64_t>(fold.tokens_before), static_cast<int64_t>(fold.tokens_after));
  return element(is_open ? "details open" : "details",
                 element("summary", element("span class=tag", fold.strategy),
                         element("span class='subject code'", element("b", fold.tool), " ",
                                 cell(fold.subject)),
                         element("span class=note", sizes, " tokens")),
                 element("div class=pane", pane));
}

Html folds_card(const std::vector<Fold>& folds) {
  if (folds.empty()) return {};
  Html list;
  for (const Fold& fold : folds) list.add(fold_details(fold, list.markup.empty()));
  return card("folds", "The largest folds",
              "At most five of a strategy. Shaded lines are hidden or rewritten, and the agent can "
              "retrieve them.",
              list);
}

Html advice_card(const std::vector<Tip>& advice) {
  if (advice.empty()) return {};
  Html tips;
  for (const Tip& tip : advice) {
    tips.add(element("dt", element("b class=gain", models::dollars_text(tip.cost)), " ",
                     percent_text(tip.share)));
    tips.add(element("dd", tip.change, element("p class=code", tip.setting)));
  }
  return card("advice", "What else would have saved you most",
              "Each by itself, on top of ctxfold. Nothing has been changed.",
              element("dl class=advice", tips));
}

}  // namespace

void Report::write_page(const std::string& file) const {
  const Figures sums = total(counts);
  Html tables, footer;
  for (const Section& section : std::span(sections).subspan(1)) tables.add(table_card(section));
  for (const std::string& note : notes) footer.add(element("p", note));
  for (const std::string& note : footnotes) footer.add(element("p", note));
  const Html main = element(
      "main", headline(*this, sums), parts_card(sums), table_card(sections[0]),
      charts_card(conversations), sources_card(counts), table_card(strategies_section(counts)),
      folds_card(folds), tables, advice_card(advice), element("footer class=note", footer));
  std::string page = ctxfold_page;
  const auto fill = [&](std::string_view place, std::string_view markup) {
    page.replace(page.find(place), place.size(), markup);
  };
  fill("COMMAND", command);
  fill("CONTENT", text::to_valid_utf8(main.markup));
  if (const auto error = platform::write_private_file(file, page, platform::Writing::kReplace))
    throw Error(text::concat("cannot write ", file, ": ", error.message()));
}

}  // namespace ctxfold::report
