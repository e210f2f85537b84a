// Counts of what the engine did. They hold names, numbers and durations, and no content but titles.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "ctxfold/ctxfold.h"
#include "engine/store_handle.h"
#include "engine/telemetry/conversation_bill.h"
#include "engine/telemetry/count_buffer.h"

namespace ctxfold::engine {

struct Counters {
  using Tally = std::map<std::string, size_t, std::less<>>;

  size_t folded = 0;
  size_t errors = 0;
  Tally skipped;  // by reason
  size_t saved_tokens = 0;
  size_t batches = 0;
  size_t rewritten_tokens = 0;
  Tally retrievals;        // by mode
  Tally retrieved_tokens;  // by mode
  size_t misses = 0;
  size_t calls = 0;
  std::chrono::microseconds total_latency{0};
  std::chrono::microseconds max_latency{0};
  // In uncached input tokens, over all requests so far.
  double bill_without = 0;
  double net_bill_saved = 0;
};

// Calls may come from any thread.
class Telemetry {
 public:
  // `definition_tokens` are what the tool definitions add to every request.
  Telemetry(std::string host, size_t definition_tokens)
      : unwritten_(std::move(host)), definition_tokens_(definition_tokens) {}

  void folded(const ToolOutput& output, const Folded& folded);
  void skipped(const std::string& conversation, std::string_view reason, size_t outputs = 1);
  void failed(const std::string& conversation);
  void retrieved(const std::string& conversation, std::string_view tool, std::string_view strategy,
                 std::string_view mode, size_t tokens);
  void missed(const std::string& conversation);
  void timed(const std::string& conversation, std::chrono::microseconds latency);
  void forget(const std::string& conversation);

  using Request = PlannedRequest;
  // False if the history's kept messages are no longer known here.
  bool can_follow(const History& history);
  // The request is priced later, since no reply has to wait for that. Returns the plan's notice.
  std::string requested(Request request);

  // Counts the last request now, which the next call would otherwise have to do first.
  void catch_up();
  // Writes what `ctxfold stats` will show, waiting so long for another writer. If this throws, the
  // counts stay for the next time.
  void write(StoreHandle& store, std::chrono::milliseconds patience);

  // Of one conversation, or of this process.
  Counters counters(const std::optional<std::string>& conversation);

 private:
  struct Account {
    Counters counters;
    ConversationBill bill;
    size_t last_use = 0;
  };

  void settle();
  Account& account(const std::string& conversation);
  template <typename Update>
  void count(const std::string& conversation, Update update) {
    update(total_);
    update(account(conversation).counters);
  }

  std::mutex mutex_;
  Counters total_;
  std::optional<Request> unsettled_;
  CountBuffer unwritten_;
  std::map<std::string, Account> conversations_;
  size_t definition_tokens_;
  size_t uses_ = 0;
};

}  // namespace ctxfold::engine
