// The running bill of one live conversation. A request is counted by estimate when it is planned,
// and corrected when the next plan shows its reply, with the usage that the provider reported.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ctxfold/conversation.h"
#include "ctxfold/figures.h"
#include "engine/store_handle.h"
#include "models/request_meter.h"
#include "models/terms.h"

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

}  // namespace ctxfold::engine
