#include "replay/results.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "models/terms.h"
#include "report/side_by_side.h"
#include "report/summary.h"
#include "report/table.h"
#include "text/json_lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

namespace json = boost::json;
using report::grouped;
using report::percent_text;
using report::saved_percent;
using store::RequestRecord;

constexpr std::string_view kEstimate =
    "A replay is an estimate: it cannot see a model act differently, and it approximates token "
    "counts and cache rules.";

std::string formatted(const char* format, double number) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, number);
  return text.data();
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

void Results::add(std::string name, Outcome outcome) {
  for (const auto& [key, figures] : outcome.counts) counts_[key] += figures;
  output_bill_ += outcome.output_bill;
  caveats_.cut_and_lost += outcome.caveats.cut_and_lost;
  caveats_.folded_and_sized += outcome.caveats.folded_and_sized;
  caveats_.folded_unsized += outcome.caveats.folded_unsized;
  caveats_.fixed_histories += outcome.caveats.fixed_histories;
  for (Fold& fold : outcome.largest_folds) keep_if_large(largest_folds_, std::move(fold));
  conversations_.push_back({std::move(name), std::move(outcome.format),
                            report::total(outcome.counts), std::move(outcome.requests)});
}

void Results::skip(const std::string& file, const std::string& reason) {
  skipped_.push_back(json::object{{"file", file}, {"reason", reason}});
}

double Results::dollars(int64_t bill) const {
  return static_cast<double>(bill) * settings_.model.input_price / 1e6;
}

std::vector<Results::Comparison> Results::comparisons() const {
  const auto peak = [&](int64_t RequestRecord::* side) {
    int64_t sum = 0;
    for (const Conversation& one : conversations_)
      sum += std::ranges::max(one.requests, {}, side).*side;
    return sum / static_cast<int64_t>(conversations_.size());
  };
  const store::Figures sums = report::total(counts_);
  return {{"Input bill", "inputBill", sums.bill_without, sums.bill_with, true},
          {"Whole bill", "wholeBill", sums.bill_without + output_bill_,
           sums.bill_with + output_bill_, true},
          {"Tokens sent", "tokensSent", sums.sent_without, sums.sent_with},
          {conversations_.size() == 1 ? "Peak context" : "Peak context, mean", "peakContext",
           peak(&RequestRecord::context_without), peak(&RequestRecord::context_with)}};
}

std::vector<std::string> Results::notes() const {
  const models::Prices prices = models::terms_of(settings_.model).prices;
  std::vector<std::string> notes{
      std::string(kEstimate),
      text::concat(formatted("Prices: $%g a million input tokens", settings_.model.input_price),
                   formatted("; cache reads %gx", prices.read),
                   formatted(", cache writes %gx", prices.write),
                   formatted(", output %gx. Host's prefix: ", prices.output),
                   grouped(static_cast<int64_t>(settings_.prefix_tokens)), " tokens.")};
  const auto note = [&](size_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) notes.push_back(text::concat(text::counted(count, noun), rest));
  };
  note(caveats_.fixed_histories, "conversation",
       " came from Claude Code or Codex, whose hooks cannot rewrite history. The figures assume a "
       "host that can; --arrival-only leaves that out.");
  note(
      caveats_.cut_and_lost, "result",
      " had been cut by the host, with no whole copy at hand: both sides start from the cut text.");
  note(caveats_.folded_and_sized, "result",
       " had been folded already: the side without ctxfold counts the recorded original size.");
  note(caveats_.folded_unsized, "result",
       " had been folded already, from an unknown size: that saving is left out.");
  note(skipped_.size(), "file", " skipped.");
  return notes;
}

std::string Results::text() const {
  const store::Figures sums = report::total(counts_);
  report::Table table("lrrr", {"", "Without", "With ctxfold", "Saved"});
  for (const Comparison& row : comparisons()) {
    const auto shown = [&](int64_t value) {
      if (!row.is_bill) return grouped(value);
      return formatted(dollars(row.without) < 1 ? "$%.4f" : "$%.2f", dollars(value));
    };
    table.add({row.name, shown(row.without), shown(row.with),
               percent_text(saved_percent(row.without, row.with))});
  }
  table.add({"Requests", grouped(sums.requests), grouped(sums.requests + sums.extra_turns)});
  table.add({"Cache rewrites", grouped(sums.rewrites_without), grouped(sums.rewrites_with)});
  table.add({"Retrievals, by hindsight", "0", grouped(sums.retrievals)});

  std::string text = text::concat("Replayed ", text::counted(conversations_.size(), "conversation"),
                                  ".\n\n", table.text());
  if (conversations_.size() > 1) {
    std::vector<double> savings;
    savings.reserve(conversations_.size());
    for (const Conversation& one : conversations_)
      savings.push_back(saved_percent(one.sums.bill_without, one.sums.bill_with).value_or(0));
    std::ranges::sort(savings);
    text::append(text, "\nInput bill saved by conversation: worst ", percent_text(savings.front()),
                 ", median ", percent_text(savings[savings.size() / 2]), ", best ",
                 percent_text(savings.back()), ".\n");
  }
  text::append(text, report::breakdown_text(counts_), '\n');
  for (const std::string& note : notes()) text::append(text, note, '\n');
  return text;
}

json::object Results::json() const {
  json::object description = report::describe(counts_);
  for (const char* live_only : {"byDay", "byHost", "cacheHitPct", "reportedInputTokens",
                                "reportedCachedTokens", "misses", "errors"})
    description.stable_erase(live_only);
  for (const Comparison& row : comparisons()) {
    description[text::concat(row.key, "SavedPct")] =
        report::or_null(saved_percent(row.without, row.with));
    description[text::concat(row.key, "With")] = row.with;
    description[text::concat(row.key, "Without")] = row.without;
  }
  description["conversations"] = conversations_.size();
  description["dollarsPerMillion"] = settings_.model.input_price;
  const std::vector<std::string> said = notes();
  description["notes"] = json::array(said.begin(), said.end());
  description["skipped"] = skipped_;
  json::array rows;
  for (const Conversation& one : conversations_) {
    rows.push_back(
        json::object{{"name", one.name},
                     {"format", one.format},
                     {"inputBillSavedPct",
                      report::or_null(saved_percent(one.sums.bill_without, one.sums.bill_with))},
                     {"inputBillWith", one.sums.bill_with},
                     {"inputBillWithout", one.sums.bill_without},
                     {"requests", one.sums.requests},
                     {"extraTurns", one.sums.extra_turns},
                     {"batches", one.sums.batches}});
  }
  description["byConversation"] = std::move(rows);
  return description;
}

json::object Results::page_data() const {
  json::object data = json();
  data["kind"] = "replay";
  json::array charted, folds;
  for (const Conversation& one : conversations_)
    charted.push_back(
        json::object{{"name", one.name}, {"series", report::describe_series(one.requests)}});
  for (const Fold& fold : largest_folds_) folds.push_back(describe_fold(fold));
  data["charted"] = std::move(charted);
  data["largestFolds"] = std::move(folds);
  return data;
}

}  // namespace ctxfold::replay
