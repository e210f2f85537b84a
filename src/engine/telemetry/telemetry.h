// Counts of what the engine did. They hold names, numbers and durations, and no content but titles.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "engine/store_handle.h"
#include "engine/telemetry/conversation_bill.h"
#include "text/lru.h"

namespace ctxfold::engine {

// The figures of this process, with the details that only headroom_stats shows.
struct Activity {
  using Tally = std::map<std::string, size_t, std::less<>>;

  Figures figures;
  Tally skipped;           // by reason
  Tally retrieved_tokens;  // by mode
  int64_t full_retrievals = 0;
  size_t calls = 0;
  std::chrono::nanoseconds total_latency{0};
  std::chrono::nanoseconds max_latency{0};
};

// Calls may come from any thread. Counts gather in memory, so that no reply waits for the store.
class Telemetry {
 public:
  Telemetry(StoreHandle& store, std::string host) : store_(store), host_(std::move(host)) {}

  void add(const std::string& conversation, const Figures& figures, std::string_view tool = "",
           std::string_view strategy = "");
  // Has `change` change the Activity of the conversation, and that of all.
  void note(const std::string& conversation, auto change) {
    const std::scoped_lock lock(mutex_);
    change(total_);
    change(accounts_.use(conversation).activity);
  }
  // A record has been made for the host to store.
  void expect_record(const std::string& conversation, const std::string& hash);
  void renewed(const std::string& conversation, const Usage& usage);
  void forget(const std::string& conversation);

  // False if the history's kept messages are no longer known here.
  bool can_follow(const History& history);
  // The request is priced later, since no reply has to wait for that. Returns the plan's notice.
  std::string requested(PlannedRequest request);

  // Counts the last request now, which the next call would otherwise have to do first.
  void settle();
  // Writes what `ctxfold stats` will show, waiting so long for another writer. If this throws, the
  // counts stay for the next time.
  void write(std::chrono::milliseconds patience);

  // Of one conversation, or of all.
  Activity activity(const std::optional<std::string>& conversation);
  // What all processes have counted of a conversation, and what its last request held.
  std::pair<Figures, std::vector<models::Source>> standing(const std::string& conversation);

 private:
  struct Account {
    Activity activity;
    ConversationBill bill;
    std::string first_words;  // the title, unless the host gives one
  };

  Figures counted_so_far(const std::string& conversation);
  void count(const std::string& conversation, std::string_view model, CountKey key,
             const Figures& figures, int64_t at_ms);

  std::recursive_mutex mutex_;
  StoreHandle& store_;
  std::string host_;
  Activity total_;
  std::optional<PlannedRequest> unsettled_;
  store::NewCounts unwritten_;
  std::string day_;
  int64_t day_checked_in_minute_ = -1;
  text::Lru<Account> accounts_{256};
};

}  // namespace ctxfold::engine
