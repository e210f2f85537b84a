#include <algorithm>
#include <boost/json/array.hpp>
#include <map>
#include <span>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "models/meter.h"
#include "models/request_meter.h"
#include "platform/clock.h"
#include "report/report.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::cli {
namespace {

namespace json = boost::json;
using report::Comparison, report::grouped, report::percent_text, report::Table;

std::string basis_text(const Figures& sums) {
  if (sums.reported_input == 0) {
    return text::concat(
        "No usage was reported, so both bills are estimates. They assume a prefix of ",
        grouped(models::kAssumedPrefixTokens), " tokens, and no hidden reasoning.");
  }
  if (sums.estimated_requests == 0) return "The bill with ctxfold is the provider's own usage.";
  return text::concat("The bill with ctxfold is the provider's own usage, except for ",
                      text::counted(sums.estimated_requests, "request"), " counted by estimate.");
}

std::string headline(const Figures& sums) {
  std::string text = "No host has shown ctxfold its requests, so there is no bill to estimate.\n";
  if (sums.bill_without > 0) {
    text = text::concat("ctxfold has saved ", report::saving_text(sums), ".\n\n",
                        report::comparison_table(sums).text(), '\n');
  }
  text::append(text, "Folds: ", grouped(sums.folds), ", from ", grouped(sums.tokens_before),
               " tokens to ", grouped(sums.tokens_after),
               ". Retrievals: ", grouped(sums.retrievals), ", of ", grouped(sums.retrieved_tokens),
               " tokens. Repeated reads: ", grouped(sums.repeated_reads),
               ". Misses: ", grouped(sums.misses), ". Errors: ", grouped(sums.errors), ".\n");
  if (const std::string more = models::compactions_and_renewals(sums); !more.empty())
    text::append(text, more, '\n');
  return text;
}

// With a row for each day or each host.
Table bills_table(const Counts& counts, std::string CountKey::* name, const std::string& heading) {
  Table table("lrrrrrrrr", {heading, "Requests", "Folds", "Retrievals", "Batches",
                            "Net tokens folded", "Saved", "Of input bill", "Cache hits"});
  for (const auto& [label, sums] : report::groups(counts, name)) {
    table.add({label, grouped(sums.requests), grouped(sums.folds), grouped(sums.retrievals),
               grouped(sums.batches), grouped(report::net_tokens(sums)),
               report::saved_money_text(sums), percent_text(Comparison::input_bill(sums).saved()),
               percent_text(report::percent(sums.reported_cached, sums.reported_input))});
  }
  return table;
}

Table conversations_table(std::span<const ConversationFigures> conversations) {
  constexpr size_t kMostRows = 15;
  constexpr size_t kWidest = 40;
  constexpr size_t kIdStart = 16;
  Table table("lllllrrrr", {"Conversation", "Id", "Last used", "Host", "Model", "Requests",
                            "Whole bill", "Saved", "Of input bill"});
  for (const ConversationFigures& one :
       conversations.first(std::min(conversations.size(), kMostRows))) {
    const std::string models = text::join(one.models, ", ");
    const Comparison whole = Comparison::whole_bill(one.figures);
    table.add({text::abbreviate(one.title.empty() ? one.id : one.title, kWidest),
               one.id.substr(0, kIdStart), one.last_day, one.host,
               models.empty() ? "-" : text::abbreviate(models, kWidest),
               grouped(one.figures.requests), whole.text(whole.with),
               report::saved_money_text(one.figures),
               percent_text(Comparison::input_bill(one.figures).saved())});
  }
  if (conversations.size() > kMostRows)
    table.add({text::concat("--json has ", conversations.size() - kMostRows, " more.")});
  return table;
}

void add_models(report::Report& report, std::span<const SeenModel> models,
                const std::string& since) {
  json::array& rows = report.details["models"].emplace_array();
  for (const SeenModel& seen : models) {
    if (platform::local_time(seen.at) < since) continue;
    const std::string explanation = report::what_ctxfold_does(seen);
    rows.push_back(json::object{{"model", seen.model},
                                {"host", seen.host},
                                {"batches", seen.reach == SeenModel::Reach::kHistory},
                                {"priced", seen.is_priced},
                                {"explanation", explanation}});
    report.notes.push_back(text::concat(seen.model.empty() ? "An unnamed model" : seen.model,
                                        " in ", seen.host, ": ", explanation));
  }
}

}  // namespace

void run_stats(Command& command) {
  size_t days = 30;
  std::string page;
  bool as_json = false;
  command.add_count("--days", days, 1, "How many days to cover, with today; 30 by default");
  command.add_flag("--json", as_json, "Print every figure as JSON");
  command.add_option("--html", page, "Also write a page with charts to this file");
  Engine engine(command.read_setup());

  Archive archive(engine);
  const std::string since = platform::local_time(platform::days_ago(days - 1));
  report::Report report{"stats", archive.counts(since)};
  const Counts& counts = report.counts;
  const std::vector<ConversationFigures> conversations = archive.conversations(since);
  const StoreTotals stored = archive.totals();
  const Description::Storage& storage = engine.describe().storage;
  const std::string place =
      storage.in_memory ? "memory, where nothing outlives its process" : storage.path;
  const Figures sums = total(counts);

  report.opening = text::concat(
      text::counted(stored.entries, "original"), " of ", report::size_text(stored.original_bytes),
      ", packed to ", report::size_text(stored.stored_bytes), " in ", place, '\n',
      counts.empty() ? text::concat("Nothing has been counted since ", since, ".\n")
                     : text::concat("\nSince ", since, ":\n\n", headline(sums)));
  report.sections = {
      {"by-conversation", "By conversation", "The whole bill is the one with ctxfold.",
       conversations_table(conversations)},
      {"by-day", "By day", "Cache hits are the provider's own figures.",
       bills_table(counts, &CountKey::day, "Day")},
      {"by-host", "By host", "A host that shows ctxfold no requests has no bill.",
       bills_table(counts, &CountKey::host, "Host")}};
  report.details["since"] = since;
  report.details["store"] = {{"path", place},
                             {"originals", stored.entries},
                             {"originalBytes", stored.original_bytes},
                             {"storedBytes", stored.stored_bytes}};
  for (const ConversationFigures& one : conversations) report.conversations.push_back({one});
  add_models(report, archive.models(), since);
  if (sums.bill_without > 0) {
    report.notes.insert(report.notes.end(), {basis_text(sums),
                                             "The bill without it is an estimate, which assumes "
                                             "that the agent would have taken the same steps.",
                                             report::money_note(sums)});
  }

  print(as_json ? report.json() : report.text());
  if (page.empty()) return;
  report.lead = text::concat(
      sums.priced_bill > 0 ? report::saved_money_text(sums) + " saved" : "An estimate", " in ",
      text::counted(sums.requests, "request"), " since ", since, ", net of ctxfold's own costs.");
  std::map<std::string, std::vector<RequestRecord>> requests;
  for (const RequestRecord& request : archive.requests(since))
    requests[request.conversation].push_back(request);
  for (report::Conversation& one : report.conversations) one.requests = std::move(requests[one.id]);
  report.write_page(page);
}

}  // namespace ctxfold::cli
