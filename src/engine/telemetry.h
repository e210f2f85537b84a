// Counts of what the engine did. Events carry names, counts and durations, and never content.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "history/prices.h"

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
  double net_bill_saved = 0;
};

struct RequestEvent {
  size_t folded_results = 0;
  size_t saved_tokens = 0;      // newly, by pointers and a batch
  size_t rewritten_tokens = 0;  // cached until the batch changed what stands before them
  size_t context_tokens = 0;
  bool batch = false;
  history::Prices prices;
};

class Telemetry {
 public:
  // What the tool definitions add to every request.
  void set_definition_tokens(size_t tokens) { definition_tokens_ = tokens; }

  void folded(const std::string& conversation, size_t saved_tokens);
  void skipped(const std::string& conversation, std::string_view reason, size_t outputs = 1);
  void failed(const std::string& conversation);
  void requested(const std::string& conversation, const RequestEvent& event);
  void retrieved(const std::string& conversation, std::string_view mode, size_t tokens);
  void missed(const std::string& conversation);
  void timed(const std::string& conversation, std::chrono::microseconds latency);
  void forget(const std::string& conversation) { conversations_.erase(conversation); }

  // Of one conversation, or of this process.
  Counters counters(const std::optional<std::string>& conversation) const;

 private:
  struct Account {
    Counters counters;
    size_t billed_saved_tokens = 0;  // hidden from a request before, so now worth a cache read
    size_t billed_retrieved_tokens = 0;
    size_t retrieved_tokens = 0;
    size_t last_use = 0;
  };

  Account& account(const std::string& conversation);
  template <typename Change>
  void count(const std::string& conversation, Change change) {
    change(total_);
    change(account(conversation).counters);
  }

  Counters total_;
  std::map<std::string, Account> conversations_;
  size_t definition_tokens_ = 0;
  size_t uses_ = 0;
};

}  // namespace ctxfold::engine
