#include "engine/telemetry/telemetry.h"

#include <algorithm>
#include <utility>
#include "models/counting.h"
#include "platform/clock.h"

namespace ctxfold::engine {
namespace {

constexpr size_t kMostAccounts = 256;

SeenModel::Reach reach_of(const PlannedRequest& request) {
  if (request.history.arrival_only) return SeenModel::Reach::kHostKeepsResults;
  if (request.event.batches_allowed) return SeenModel::Reach::kHistory;
  return request.event.terms.binds_reasoning() ? SeenModel::Reach::kBoundReasoning
                                               : SeenModel::Reach::kBatchesOff;
}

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
  unwritten_.add(output.conversation, output.tool, folded.strategy,
                 models::fold_figures(folded.tokens_before, folded.tokens_after),
                 platform::system_time());
}

void Telemetry::skipped(const std::string& conversation, std::string_view reason, size_t outputs) {
  const std::scoped_lock lock(mutex_);
  count(conversation,
        [&](Counters& counters) { counters.skipped[std::string(reason)] += outputs; });
}

void Telemetry::failed(const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  count(conversation, [](Counters& counters) { ++counters.errors; });
  unwritten_.add(conversation, "", "", {.errors = 1}, platform::system_time());
}

void Telemetry::retrieved(const std::string& conversation, std::string_view tool,
                          std::string_view strategy, std::string_view mode, size_t tokens) {
  const std::scoped_lock lock(mutex_);
  count(conversation, [&](Counters& counters) {
    ++counters.retrievals[std::string(mode)];
    counters.retrieved_tokens[std::string(mode)] += tokens;
  });
  unwritten_.add(conversation, tool, strategy,
                 {.retrievals = 1, .retrieved_tokens = static_cast<int64_t>(tokens)},
                 platform::system_time());
}

void Telemetry::missed(const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  count(conversation, [](Counters& counters) { ++counters.misses; });
  unwritten_.add(conversation, "", "", {.misses = 1}, platform::system_time());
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
  return history.kept <= account(history.conversation).bill.known_messages();
}

std::string Telemetry::requested(Request request) {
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
  // The only host that keeps its results shows the notice in a status line.
  return account(conversation).bill.notice(unsettled_->plan, unsettled_->history.arrival_only);
}

void Telemetry::catch_up() {
  const std::scoped_lock lock(mutex_);
  settle();
}

// Counts alone never create a store, and a run that has only passed outputs on leaves it shut.
void Telemetry::write(StoreHandle& store, std::chrono::milliseconds patience) {
  const std::scoped_lock lock(mutex_);
  settle();
  if (unwritten_.empty() || !(unwritten_.has_requests() ? store.exists() : store.is_open())) return;
  store.write([&](store::Store& open) { unwritten_.write(open, patience); });
}

void Telemetry::settle() {
  std::optional<Request> request = std::exchange(unsettled_, std::nullopt);
  if (!request) return;
  const std::string conversation = request->history.conversation;
  const int64_t now = platform::system_time();
  unwritten_.note_title(conversation, request->history.title);
  unwritten_.note_model({.model = request->history.model.id,
                         .reach = reach_of(*request),
                         .is_priced = request->event.terms.dollars_a_million > 0,
                         .at = now});
  ConversationBill& bill = account(conversation).bill;
  if (!bill.has_begun()) bill.begin(request->stored_figures(), definition_tokens_);
  const Figures added = bill.follow(std::move(*request), now, unwritten_);
  count(conversation, [&](Counters& counters) {
    counters.bill_without += static_cast<double>(added.bill_without);
    counters.net_bill_saved += static_cast<double>(added.bill_without - added.bill_with);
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
