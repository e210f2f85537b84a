// What the model and the user are told of ctxfold's work.
#include <algorithm>
#include <chrono>
#include <span>

#include "engine/state.h"
#include "models/request_meter.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

// "5 (a 2, b 3)"
std::string itemised(const Activity::Tally& tally) {
  std::string items;
  size_t sum = 0;
  for (const auto& [name, count] : tally) {
    text::append(items, items.empty() ? "" : ", ", name, ' ', count);
    sum += count;
  }
  return items.empty() ? "0" : text::concat(sum, " (", items, ')');
}

std::string describe_store(State& state, const std::optional<std::string>& conversation) {
  try {
    const StoreTotals totals = state.store.peek(&Store::totals, conversation);
    return text::concat(state.options.storage.in_memory ? "memory" : "sqlite", ", ",
                        text::counted(totals.entries, "original"), ", ", totals.original_bytes,
                        " bytes");
  } catch (const Error& error) {
    return error.what();
  }
}

std::string short_count(std::integral auto tokens) {
  if (tokens < 1000) return std::to_string(tokens);
  const auto hundreds = (tokens + 50) / 100;
  return hundreds < 100 ? text::concat(hundreds / 10, '.', hundreds % 10, 'k')
                        : text::concat((tokens + 500) / 1000, 'k');
}

// A line of a list, with the number right-aligned.
std::string sized_line(const std::string& size, size_t width, std::string_view what) {
  return text::concat('\n', std::string(width - std::min(width, size.size()), ' '), size, "  ",
                      what);
}

std::string describe_size(std::vector<models::Source> sources) {
  constexpr size_t kMostParts = 7;
  models::BySide<int64_t> sums{};
  for (const models::Source& source : sources) {
    for (const models::Side side : models::kSides) sums[side] += source.tokens[side];
  }
  std::string text = text::concat("\nThe last request had ", short_count(sums[models::kWith]),
                                  " tokens, and would have had ",
                                  short_count(sums[models::kWithout]), " without ctxfold:");
  std::ranges::sort(sources, std::greater(),
                    [](const models::Source& source) { return source.tokens[models::kWith]; });
  int64_t rest = sums[models::kWith];
  for (const models::Source& source :
       std::span(sources).first(std::min(sources.size(), kMostParts))) {
    const std::string& name = source.name;
    const int64_t tokens = source.tokens[models::kWith];
    if (tokens <= 0) break;
    rest -= tokens;
    text +=
        sized_line(short_count(tokens), 7,
                   name.starts_with('(') ? name.substr(1, name.size() - 2) : "results of " + name);
  }
  return rest > 0 ? text + sized_line(short_count(rest), 7, "the rest") : text;
}

std::string describe_folds(const std::vector<ListedOriginal>& latest_first) {
  constexpr size_t kMostFolds = 5;
  constexpr size_t kWidest = 60;
  constexpr size_t kHashDigits = 8;
  std::string text = latest_first.empty()
                         ? ""
                         : "\nThe latest folds, in tokens (`ctxfold explain HASH` shows one):";
  for (const ListedOriginal& one :
       std::span(latest_first).first(std::min(latest_first.size(), kMostFolds))) {
    std::string subject = text::abbreviate(one.subject, kWidest);
    std::ranges::replace_if(subject, [](unsigned char c) { return c < ' '; }, ' ');
    text += sized_line(
        text::concat(short_count(one.tokens_before), " to ", short_count(one.tokens_after)), 14,
        text::trim_right(
            text::concat(one.hash.substr(0, kHashDigits), "  ", one.tool, ' ', subject)));
  }
  return text;
}

}  // namespace

std::string report_stats(State& state, text::Fields& arguments, const std::string& id) {
  constexpr std::chrono::microseconds kUnit{1};
  const auto conversation = arguments.is_set("sessionOnly") ? std::optional(id) : std::nullopt;
  const Activity activity = state.telemetry.activity(conversation);
  const Figures& sums = activity.figures;
  const int64_t gross = sums.tokens_before - sums.tokens_after;
  return text::concat(
      "store: ", describe_store(state, conversation), "\nfolded: ", sums.folds,
      "; skipped: ", itemised(activity.skipped), "; errors: ", sums.errors,
      "\nretrievals: ", sums.retrievals, ", ",
      100 * activity.full_retrievals / std::max<int64_t>(sums.retrievals, 1), "% full; tokens ",
      itemised(activity.retrieved_tokens), "; misses: ", sums.misses,
      "\nhistory batches: ", sums.batches, ", rewriting ", sums.rewritten_tokens, " cached tokens",
      "\nestimated tokens saved: ", gross, " gross, ", gross - sums.retrieved_tokens,
      " net of retrievals", "\nestimated bill saved: ", sums.bill_without - sums.bill_with, " of ",
      sums.bill_without, " input tokens, net of definitions, retrievals and rewrites",
      "\nlatency: ", text::counted(activity.calls, "call"), ", ", activity.total_latency / kUnit,
      " µs in all, ", activity.max_latency / kUnit, " µs at most");
}

}  // namespace ctxfold::engine

std::string ctxfold::Engine::report(const std::string& conversation) {
  auto [sums, sources] = state_->telemetry.standing(conversation);
  if (sums.bill_without <= 0 && sums.folds == 0)
    return "ctxfold has seen nothing of this conversation yet.";
  std::string text = sums.bill_without > 0
                         ? text::concat("ctxfold ", engine::saving_clause(sums), '.')
                         : "ctxfold has seen no request of this conversation yet.";
  if (!sources.empty()) text += engine::describe_size(std::move(sources));
  text += engine::describe_folds(
      state_->store.peek(&store::Store::list, OriginalFilter{.conversation = conversation}));
  text::append(text, '\n', text::counted(sums.folds, "fold"), " led to ",
               text::counted(sums.retrievals, "retrieval"), " and ",
               text::counted(sums.repeated_reads, "repeated read"), '.');
  if (const std::string more = models::compactions_and_renewals(sums); !more.empty())
    text::append(text, '\n', more);
  return text;
}
