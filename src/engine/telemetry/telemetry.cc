#include "engine/telemetry/telemetry.h"

#include <algorithm>
#include <utility>
#include "platform/clock.h"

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

void Telemetry::folded(const ToolOutput& output, const Folded& folded) {
  const std::scoped_lock lock(mutex_);
  count(output.conversation, [&](Counters& counters) {
    ++counters.folded;
    counters.saved_tokens +=
        folded.tokens_before - std::min(folded.tokens_before, folded.tokens_after);
  });
  unwritten_.add(output.tool, folded.strategy,
                 fold_figures(folded.tokens_before, folded.tokens_after), platform::system_time());
}

void Telemetry::skipped(const std::string& conversation, std::string_view reason, size_t outputs) {
  const std::scoped_lock lock(mutex_);
  count(conversation,
        [&](Counters& counters) { counters.skipped[std::string(reason)] += outputs; });
}

void Telemetry::failed(const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  count(conversation, [](Counters& counters) { ++counters.errors; });
  unwritten_.add("", "", {.errors = 1}, platform::system_time());
}

void Telemetry::retrieved(const std::string& conversation, std::string_view tool,
                          std::string_view strategy, std::string_view mode, size_t tokens) {
  const std::scoped_lock lock(mutex_);
  count(conversation, [&](Counters& counters) {
    ++counters.retrievals[std::string(mode)];
    counters.retrieved_tokens[std::string(mode)] += tokens;
  });
  unwritten_.add(tool, strategy,
                 {.retrievals = 1, .retrieved_tokens = static_cast<int64_t>(tokens)},
                 platform::system_time());
}

void Telemetry::missed(const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  count(conversation, [](Counters& counters) { ++counters.misses; });
  unwritten_.add("", "", {.misses = 1}, platform::system_time());
}

void Telemetry::forget(const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  settle();
  conversations_.erase(conversation);
  unwritten_.forget(conversation);
}

bool Telemetry::can_follow(const History& history) {
  const std::scoped_lock lock(mutex_);
  settle();
  return history.kept <= account(history.conversation).meter.size();
}

void Telemetry::requested(Request request) {
  const std::scoped_lock lock(mutex_);
  settle();
  const RequestEvent& event = unsettled_.emplace(std::move(request)).event;
  const std::string& conversation = unsettled_->history.conversation;
  count(conversation, [&](Counters& counters) {
    counters.folded += event.folded_results;
    counters.saved_tokens += event.saved_tokens;
    counters.batches += event.batch ? 1 : 0;
    counters.rewritten_tokens += event.rewritten_tokens;
  });
}

void Telemetry::note_usage(Account& own, int64_t now) {
  const Usage& usage = own.usage;
  const size_t reported = usage.input + usage.cache_read + usage.cache_write;
  if (reported == 0 || !own.meter.has_new_step()) return;
  unwritten_.add("", "",
                 {.reported_input = static_cast<int64_t>(reported),
                  .reported_cached = static_cast<int64_t>(usage.cache_read)},
                 now);
  // What the provider counted beyond the messages is on both bills.
  if (own.counted_tokens) own.prefix_tokens = reported - std::min(reported, *own.counted_tokens);
}

// Counts alone never create a store, and a run that has only passed outputs on leaves it shut.
void Telemetry::write(StoreHandle& store, std::chrono::milliseconds patience) {
  if (unwritten_.empty() || !(unwritten_.has_requests() ? store.exists() : store.is_open())) return;
  store.write(
      [&](store::Store& open) { unwritten_.write(open, platform::system_time(), patience); });
}

void Telemetry::write_if_due(StoreHandle& store) {
  const std::scoped_lock lock(mutex_);
  settle();
  if (unwritten_.is_due(platform::system_time())) write(store, {});
}

void Telemetry::write_all(StoreHandle& store) {
  const std::scoped_lock lock(mutex_);
  constexpr std::chrono::milliseconds kLastChance{250};
  settle();
  write(store, kLastChance);
}

void Telemetry::settle() {
  const std::optional<Request> request = std::exchange(unsettled_, std::nullopt);
  if (request) meter(*request);
}

void Telemetry::meter(const Request& told) {
  const std::string& conversation = told.history.conversation;
  const RequestEvent& event = told.event;
  const Plan& plan = told.plan;
  Account& own = account(conversation);
  own.meter.truncate(told.history.kept);
  for (const Message& message : told.history.messages) {
    own.meter.append(message, told.unfolded);
    if (message.role == Message::Role::kAssistant) own.usage = message.usage;
  }
  const int64_t now = platform::system_time();
  for (const Replacement& replacement : plan.replacements) own.meter.replace(replacement);
  const bool resumed = !own.counted_tokens && own.meter.resume();
  note_usage(own, now);
  MeteredRequest request =
      own.meter.send({event.prices, own.prefix_tokens, definition_tokens_}, now);
  own.counted_tokens = request.with.tokens - own.prefix_tokens;

  if (resumed && event.batch) {
    // The meter took this batch for an old one, so the planner's own figures have to do.
    request.with.rewritten_tokens = std::min(event.rewritten_tokens, request.with.cached_tokens);
    request.with.bill += (event.prices.write - event.prices.read) *
                         static_cast<double>(request.with.rewritten_tokens);
    unwritten_.add("", "history",
                   {.folds = static_cast<int64_t>(plan.batch_results),
                    .tokens_before = static_cast<int64_t>(plan.batch_tokens)},
                   now);
  }
  // Old decisions look new where the host has moved messages.
  if (event.folded_results == 0) request.changes.clear();
  for (const Change& change : request.changes) {
    unwritten_.add(change.tool, change.strategy(),
                   fold_figures(change.tokens_before, change.tokens_after), now);
  }
  unwritten_.add(conversation, request, event.batch, now);
  count(conversation, [&](Counters& counters) {
    counters.bill_without += request.without.bill;
    counters.net_bill_saved += request.without.bill - request.with.bill;
  });
}

void Telemetry::timed(const std::string& conversation, std::chrono::microseconds latency) {
  const std::scoped_lock lock(mutex_);
  count(conversation, [&](Counters& counters) {
    ++counters.calls;
    counters.total_latency += latency;
    counters.max_latency = std::max(counters.max_latency, latency);
  });
}

Counters Telemetry::counters(const std::optional<std::string>& conversation) {
  const std::scoped_lock lock(mutex_);
  settle();
  if (!conversation) return total_;
  const auto found = conversations_.find(*conversation);
  return found == conversations_.end() ? Counters() : found->second.counters;
}

}  // namespace ctxfold::engine
