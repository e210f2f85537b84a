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
#include "ctxfold/figures.h"
#include "engine/store_handle.h"
#include "models/request_meter.h"
#include "models/terms.h"
#include "text/lru.h"

namespace ctxfold::engine {

// One request, with what the planner knew and did.
struct PlannedRequest {
  History history;
  models::Unfolded unfolded;
  Plan plan;
  models::Terms terms;
  size_t definition_tokens = 0;  // what ctxfold's tools add to every request
  size_t folded_results = 0;
  size_t rewritten_tokens = 0;  // cached until the batch changed what stands before them
  bool batches_allowed = true;
  size_t largest_context = 0;  // from which the host summarises by itself
};

struct CountedRequest {
  RequestRecord record;
  bool corrects = false;  // it was counted before, and `counts` are the difference
  std::string model;
  Counts counts;
};

// "has saved $0.42, 11.8% of this conversation's input bill so far". It needs a bill.
std::string saving_clause(const Figures& sums);

// The running bill of one live conversation. A request is counted by estimate when it is planned,
// and corrected when the next plan shows its reply, with the usage that the provider reported.
class ConversationBill {
 public:
  bool has_begun() const { return has_followed_; }
  // Comes first. `stored` is what earlier processes have counted of the conversation.
  void begin(const Figures& stored) { sums_ = stored; }

  void expect_record(const std::string& hash) { expected_record_ = hash; }
  size_t known_messages() { return meter_.history().messages().size() + (waiting_ ? 1 : 0); }
  // Counts the request, and corrects the last one.
  std::vector<CountedRequest> follow(PlannedRequest request, int64_t now, StoreHandle& store);

  // Counts a request that only kept the cache warm, at the prices of the last one.
  Figures renewed(const Usage& usage);
  // What the last request held.
  const std::vector<models::Source>& sources() const { return sources_; }

  // A line for the user after a batch, and when the saving has grown by half or, for a status line,
  // has changed at all. Otherwise empty.
  std::string notice(const Plan& plan, bool at_every_change);

 private:
  // A request whose reply has not been seen.
  struct Open {
    models::Tariff tariff;
    std::string model;
    int64_t at = 0;
    bool has_new_decisions = false;
    Counts unseen_folds;  // that the meter takes for old ones
    std::optional<Counts> counted;
  };

  // A step whose results came before its usage.
  struct Waiting {
    Message step;
    std::vector<Replacement> replacements;
    size_t folded_results = 0;  // these belong to the request that follows the step
  };

  void wait_for_usage(PlannedRequest& request);
  void credit_record(size_t largest_context, bool has_record);
  bool only_adds_to(const History& history);
  CountedRequest count(const models::MeteredRequest& request);

  models::RequestMeter meter_{models::kWith};
  std::optional<Open> open_;
  std::optional<Waiting> waiting_;
  std::string stored_record_;  // the hash of the one that the host's messages begin with
  std::string expected_record_;
  int64_t carried_tokens_ = 0;  // what that stands for, beyond its own size
  models::Tariff tariff_;
  std::vector<models::Source> sources_;
  Figures sums_;  // with those of earlier processes
  bool has_followed_ = false;
  int64_t announced_saving_ = 0;
};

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
  void count(const std::string& conversation, std::string_view model, const Counts& counts,
             int64_t at_ms);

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
