#include <boost/json/array.hpp>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "platform/clock.h"
#include "report/json_text.h"
#include "report/page.h"
#include "report/summary.h"
#include "report/table.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::cli {
namespace {

namespace json = boost::json;
using report::grouped;
using report::percent_text;

constexpr size_t kUsualDays = 30;

std::string headline(const Figures& sums) {
  std::string text;
  if (sums.bill_without > 0) {
    report::Table table("lrrr", {"", "Without", "With ctxfold", "Saved"});
    const auto compare = [&](const char* name, int64_t without, int64_t with) {
      table.add({name, grouped(without), grouped(with),
                 percent_text(report::saved_percent(without, with))});
    };
    compare("Input bill", sums.bill_without, sums.bill_with);
    compare("Tokens sent", sums.sent_without, sums.sent_with);
    table.add({"Requests", grouped(sums.requests), grouped(sums.requests + sums.extra_turns)});
    table.add({"Cache rewrites", grouped(sums.rewrites_without), grouped(sums.rewrites_with)});
    text = table.text() +
           "\nThe bill is an estimate, in uncached input tokens. It is net of markers, tool "
           "definitions,\nretrievals and cache rewrites.\n";
  } else {
    text = "No host has shown ctxfold its requests, so there is no bill to estimate.\n";
  }
  text::append(text, "Folds: ", grouped(sums.folds), ", from ", grouped(sums.tokens_before),
               " tokens to ", grouped(sums.tokens_after),
               ". Retrievals: ", grouped(sums.retrievals), ", of ", grouped(sums.retrieved_tokens),
               " tokens. Misses: ", grouped(sums.misses), ". Errors: ", grouped(sums.errors),
               ".\n");
  return text;
}

json::array describe_conversations(const std::vector<RequestRecord>& requests) {
  std::map<std::string, std::vector<RequestRecord>> by_conversation;
  for (const RequestRecord& request : requests)
    by_conversation[request.conversation].push_back(request);
  json::array conversations;
  for (const auto& [name, own] : by_conversation) {
    conversations.push_back(json::object{
        {"name", text::concat(platform::local_time(own.front().at, "%Y-%m-%d %H:%M"), ", ",
                              own.front().host, ", ", text::abbreviate(name, 40))},
        {"series", report::describe_series(own)}});
  }
  return conversations;
}

class Stats final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.count("--days", days_, 1, "How many days to cover, with today; 30 by default");
    arguments.flag("--json", json_, "Print every figure as JSON");
    arguments.text("--html", page_, "Also write a page with charts to this file");
    arguments.setup(setup_);
  }

  int run() override {
    Engine engine(setup_);
    Archive archive(engine);
    const Description::Storage& storage = engine.describe().storage;
    const std::string place =
        storage.in_memory ? "memory, where nothing outlives its process" : storage.path;
    const std::string since =
        platform::local_time(platform::days_ago(days_.value_or(kUsualDays) - 1));
    const Counts counts = archive.counts(since);
    const StoreTotals stored = archive.totals();

    json::object description = report::describe(counts);
    description["since"] = since;
    description["store"] = {{"path", place},
                            {"originals", stored.entries},
                            {"originalBytes", stored.original_bytes},
                            {"storedBytes", stored.stored_bytes}};
    if (json_) {
      print(report::json_text(description) + '\n');
    } else {
      print(text::concat(text::counted(stored.entries, "original"), " of ",
                         report::size_text(stored.original_bytes), ", packed to ",
                         report::size_text(stored.stored_bytes), " in ", place, '\n'));
      print(counts.empty()
                ? text::concat("Nothing has been counted since ", since, ".\n")
                : text::concat("\nSince ", since, ":\n\n", headline(report::total(counts)),
                               report::breakdown_text(counts)));
    }
    if (page_.empty()) return 0;
    description.erase("store");
    description["kind"] = "stats";
    description["charted"] = describe_conversations(archive.requests(since));
    report::write_page(page_, description);
    return 0;
  }

 private:
  Setup setup_;
  std::optional<size_t> days_;
  std::string page_;
  bool json_ = false;
};

const Registration stats_command("stats", "Show what ctxfold has saved and cost", make<Stats>);

}  // namespace
}  // namespace ctxfold::cli
