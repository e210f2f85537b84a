// Counts of what the engine did. Events carry names, counts and durations, and never content.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ctxfold/ctxfold.h"
#include "engine/telemetry/count_buffer.h"
#include "engine/telemetry/request_meter.h"
#include "models/prices.h"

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

struct RequestEvent {
  size_t folded_results = 0;
  size_t saved_tokens = 0;      // newly, by pointers and a batch
  size_t rewritten_tokens = 0;  // cached until the batch changed what stands before them

  bool batch = false;
  models::Prices prices;
};

class Telemetry {
 public:
  // What the tool definitions add to every request.
  void set_definition_tokens(size_t tokens) { definition_tokens_ = tokens; }
  size_t definition_tokens() const { return definition_tokens_; }

  void folded(const ToolOutput& output, const Folded& folded);
  void skipped(const std::string& conversation, std::string_view reason, size_t outputs = 1);
  void failed(const std::string& conversation);
  void retrieved(const std::string& conversation, std::string_view tool, std::string_view strategy,
                 std::string_view mode, size_t tokens);
  void missed(const std::string& conversation);
  void timed(const std::string& conversation, std::chrono::microseconds latency);
  void forget(const std::string& conversation);

  // A request is told in three calls: before the planner sees it, by the planner, and after.
  // The first is false if the history's kept messages are no longer known here.
  bool planning(const History& history, RequestMeter::Unfolded unfolded);
  void requested(const std::string& conversation, const RequestEvent& event);
  void planned(const Plan& plan);
  // Prices the last request. No reply has to wait for that, but whatever reads the counts does.
  void settle();

  // What `ctxfold stats` will show, once it is written.
  CountBuffer& unwritten() {
    settle();
    return unwritten_;
  }

  // Of one conversation, or of this process.
  Counters counters(const std::optional<std::string>& conversation);

 private:
  struct Account {
    Counters counters;
    RequestMeter meter;
    Usage usage;  // of the last step, as the host reports it
    size_t prefix_tokens = kUsualPrefixTokens;
    std::optional<size_t> counted_tokens;  // of the last request, less the host's prefix
    size_t last_use = 0;
  };

  struct Request {
    History history;
    RequestMeter::Unfolded unfolded;
    RequestEvent event;
    std::optional<Plan> plan;
  };

  void meter(const Request& request);
  Account& account(const std::string& conversation);
  void note_usage(Account& own, int64_t now);
  template <typename Update>
  void count(const std::string& conversation, Update update) {
    update(total_);
    update(account(conversation).counters);
  }

  Counters total_;
  std::optional<Request> unsettled_;
  CountBuffer unwritten_;
  std::map<std::string, Account> conversations_;
  size_t definition_tokens_ = 0;
  size_t uses_ = 0;
};

}  // namespace ctxfold::engine
