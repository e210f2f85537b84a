// Prices each request of one conversation twice: as it is sent with ctxfold, and as the host alone
// would send it. Where the provider reports usage, that is the bill of the side that was really
// sent, and only the difference to the other side is estimated.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ctxfold/conversation.h"
#include "ctxfold/figures.h"
#include "models/meter.h"
#include "models/sized_history.h"

namespace ctxfold::models {

struct Tariff {
  Prices prices;
  double dollars_per_million = 0;  // of uncached input tokens; 0 if unknown
  bool price_is_assumed = false;
  size_t prefix_tokens = kAssumedPrefixTokens;  // until usage shows the real size
  size_t definition_tokens = 0;                 // of ctxfold's tools
};

struct Charge {
  int64_t tokens = 0;
  int64_t cached_tokens = 0;
  int64_t rewritten_tokens = 0;  // would have been cached, had nothing before them changed
  double bill = 0;               // in uncached input tokens
  double read_bill = 0;          // the same, had all tokens been cached
};

// A tool's name, or in brackets one of the other things that a request holds.
struct Source {
  std::string name;
  BySide<int64_t> tokens{};
  int64_t new_tokens = 0;  // with ctxfold, those that the last request did not hold
};

struct MeteredRequest {
  BySide<Charge> charge;
  Prices prices;
  double own_calls_bill = 0;  // the part of ctxfold's side that is the output of calls to its tools
  double output_bill = 0;     // of the reply, which is the same on both sides
  double dollars_per_million = 0;
  bool price_is_assumed = false;
  Usage reported;  // empty for an estimate
  // The step before it only called ctxfold's tools, so the host alone would not have made it.
  bool extra_turn = false;
  int64_t tokens_before = 0;   // of the last request with ctxfold, if this one has a new record
  int64_t folded_tokens = 0;   // that a record stands for, less its own
  double read_again_bill = 0;  // that this request's compaction is taken to cause
  bool batch = false;          // ctxfold changed what had been sent
  bool compaction = false;     // it is the first with a new record
  std::vector<Change> changes;
  std::vector<Source> sources;  // in the order of `FixedSource`, then the tools
  // By how much it outgrew the last request, and by how much the estimate of that was off.
  int64_t growth = 0, growth_error = 0;
};

class RequestMeter {
 public:
  // `really_sent` is the side that reported usage belongs to.
  explicit RequestMeter(Side really_sent) : really_sent_(really_sent) {}

  // The messages of the next request.
  SizedHistory& history() { return history_; }
  bool has_begun() const { return has_begun_; }
  int64_t sent_at_ms() const { return sent_at_ms_; }

  // For a conversation that began before this meter did: takes the request that led to its last
  // step for paid, with the replacements that now stand. If the next request changes sent results
  // all the same, `rewritten_tokens` is the planner's estimate of what it writes again.
  void resume(const Tariff& tariff, size_t rewritten_tokens = 0);

  // The host has put a new record in place of its old messages, which it alone would not have.
  void note_stored_record();

  // The next request, before its reply. A time of 0 is unknown, and keeps the cache warm.
  MeteredRequest estimate(const Tariff& tariff, int64_t at_ms) const;
  // The same request once `reply` has come. Then the one after it is the next.
  MeteredRequest settle(const Tariff& tariff, int64_t at_ms, const Message& reply);

 private:
  int64_t prefix_tokens(const Tariff& tariff, Side side) const;
  int64_t tokens(const Tariff& tariff, Side side) const;
  size_t first_miss(const Prices& prices, Side side, size_t unchanged) const;
  static void bill(MeteredRequest& request);
  MeteredRequest layout(const Tariff& tariff) const;
  std::vector<Source> sources(const Tariff& tariff, bool extra_turn) const;
  std::pair<int64_t, int64_t> calibrate(const Tariff& tariff, int64_t reported);
  void take_hits(MeteredRequest& request, const Tariff& tariff, bool had_expired) const;
  void note_sent(size_t messages, int64_t at_ms);

  Side really_sent_;
  SizedHistory history_;
  SeenCache cache_;
  std::optional<int64_t> prefix_tokens_;  // once usage has shown it
  size_t hidden_rewrite_ = 0;
  bool has_stored_record_ = false;
  double owed_bill_ = 0;  // for reading again, which the usage cannot tell from other work

  // Of the last request.
  bool has_begun_ = false;
  size_t sent_messages_ = 0;
  int64_t sent_at_ms_ = 0;
  BySide<int64_t> sent_tokens_{};
  int64_t reported_tokens_ = 0;
  std::optional<size_t> reported_messages_;  // in the last request with usage, while they stand
  BySide<std::vector<size_t>> request_ends_;
};

// What `stats` and `replay` add up: the bills, and under each source's name its tokens. The keys
// have no day or host.
Counts count_request(const MeteredRequest& request);
// A request that adds no step, such as one for a summary. Both sides are charged alike.
Counts count_side_request(const Tariff& tariff, const Usage& usage);
Figures fold_figures(size_t tokens_before, size_t tokens_after);
// Sentences on compactions and cache renewals. Empty if there were none.
std::string compactions_and_renewals(const Figures& sums);
// Without its time, host and conversation.
RequestRecord record_of(const MeteredRequest& request);

}  // namespace ctxfold::models
