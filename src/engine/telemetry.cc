#include "engine/telemetry.h"

#include <algorithm>

namespace ctxfold::engine {
namespace {

constexpr size_t kMostAccounts = 256;

}  // namespace

Telemetry::Account& Telemetry::account(const std::string& conversation) {
  if (conversations_.size() >= kMostAccounts && !conversations_.contains(conversation)) {
    conversations_.erase(std::ranges::min_element(
        conversations_, {}, [](const auto& entry) { return entry.second.last_use; }));
  }
  Account& found = conversations_[conversation];
  found.last_use = ++uses_;
  return found;
}

void Telemetry::folded(const std::string& conversation, size_t saved_tokens) {
  count(conversation, [&](Counters& counters) {
    ++counters.folded;
    counters.saved_tokens += saved_tokens;
  });
}

void Telemetry::skipped(const std::string& conversation, std::string_view reason, size_t outputs) {
  count(conversation,
        [&](Counters& counters) { counters.skipped[std::string(reason)] += outputs; });
}

void Telemetry::failed(const std::string& conversation) {
  count(conversation, [](Counters& counters) { ++counters.errors; });
}

void Telemetry::requested(const std::string& conversation, const RequestEvent& event) {
  Account& own = account(conversation);
  const auto real = [](size_t tokens) { return static_cast<double>(tokens); };
  const history::Prices& prices = event.prices;
  const size_t saved = own.counters.saved_tokens + event.saved_tokens;
  // A token that was never sent saves its write once, and a read in every later request.
  const size_t unsent = saved - own.billed_saved_tokens - (event.batch ? event.saved_tokens : 0);
  const size_t retrieved = own.retrieved_tokens - own.billed_retrieved_tokens;
  const double surcharge = prices.write - prices.read;
  double gain =
      prices.read * (real(saved) - real(own.retrieved_tokens) - real(definition_tokens_)) +
      surcharge * (real(unsent) - real(retrieved) - real(event.rewritten_tokens));
  if (retrieved > 0) gain -= prices.read * real(event.context_tokens);  // the turn that asked
  own.billed_saved_tokens = saved;
  own.billed_retrieved_tokens = own.retrieved_tokens;
  count(conversation, [&](Counters& counters) {
    counters.folded += event.folded_results;
    counters.saved_tokens += event.saved_tokens;
    counters.batches += event.batch ? 1 : 0;
    counters.rewritten_tokens += event.rewritten_tokens;
    counters.net_bill_saved += gain;
  });
}

void Telemetry::retrieved(const std::string& conversation, std::string_view mode, size_t tokens) {
  account(conversation).retrieved_tokens += tokens;
  count(conversation, [&](Counters& counters) {
    ++counters.retrievals[std::string(mode)];
    counters.retrieved_tokens[std::string(mode)] += tokens;
  });
}

void Telemetry::missed(const std::string& conversation) {
  count(conversation, [](Counters& counters) { ++counters.misses; });
}

void Telemetry::timed(const std::string& conversation, std::chrono::microseconds latency) {
  count(conversation, [&](Counters& counters) {
    ++counters.calls;
    counters.total_latency += latency;
    counters.max_latency = std::max(counters.max_latency, latency);
  });
}

Counters Telemetry::counters(const std::optional<std::string>& conversation) const {
  if (!conversation) return total_;
  const auto found = conversations_.find(*conversation);
  return found == conversations_.end() ? Counters() : found->second.counters;
}

}  // namespace ctxfold::engine
