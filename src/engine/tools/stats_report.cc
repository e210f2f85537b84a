#include "engine/tools/stats_report.h"

#include <cmath>

#include "engine/state.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

size_t sum(const Counters::Tally& tally) {
  size_t total = 0;
  for (const auto& [name, count] : tally) total += count;
  return total;
}

// "5 (a 2, b 3)"
std::string itemised(const Counters::Tally& tally) {
  std::string items;
  for (const auto& [name, count] : tally)
    text::append(items, items.empty() ? "" : ", ", name, ' ', count);
  return items.empty() ? "0" : text::concat(sum(tally), " (", items, ')');
}

std::string describe_store(State& state, const std::optional<std::string>& conversation) {
  try {
    const StoreTotals totals =
        state.store.peek([&](store::Store& store) { return store.totals(conversation); });
    return text::concat(state.options.storage.in_memory ? "memory" : "sqlite", ", ",
                        text::counted(totals.entries, "original"), ", ", totals.original_bytes,
                        " bytes");
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string stats_report(State& state, const std::optional<std::string>& conversation) {
  const Counters counters = state.telemetry.counters(conversation);
  const size_t retrievals = sum(counters.retrievals);
  const auto full = counters.retrievals.find("full");
  const size_t full_percent =
      full == counters.retrievals.end() ? 0 : 100 * full->second / retrievals;
  const auto net = static_cast<int64_t>(counters.saved_tokens) -
                   static_cast<int64_t>(sum(counters.retrieved_tokens));
  return text::concat(
      "store: ", describe_store(state, conversation), "\nfolded: ", counters.folded,
      "; skipped: ", itemised(counters.skipped), "; errors: ", counters.errors,
      "\nretrievals: ", retrievals, ", ", full_percent, "% full; tokens ",
      itemised(counters.retrieved_tokens), "; misses: ", counters.misses,
      "\nhistory batches: ", counters.batches, ", rewriting ", counters.rewritten_tokens,
      " cached tokens", "\nestimated tokens saved: ", counters.saved_tokens, " gross, ", net,
      " net of retrievals", "\nestimated bill saved: ", std::llround(counters.net_bill_saved),
      " of ", std::llround(counters.bill_without),
      " input tokens, net of definitions, retrievals and rewrites",
      "\nlatency: ", text::counted(counters.calls, "call"), ", ", counters.total_latency.count(),
      " µs in all, ", counters.max_latency.count(), " µs at most");
}

}  // namespace ctxfold::engine
