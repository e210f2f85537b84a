// What the store remembers of the engine's work: names and numbers.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ctxfold {

// Bills are in uncached input tokens. "With" and "without" mean ctxfold.
struct Figures {
  int64_t folds = 0;
  int64_t tokens_before = 0;
  int64_t tokens_after = 0;
  int64_t retrievals = 0;
  int64_t retrieved_tokens = 0;
  int64_t misses = 0;
  int64_t errors = 0;
  int64_t requests = 0;     // that the host alone would have made too
  int64_t extra_turns = 0;  // requests after a step that only called ctxfold's tools
  int64_t batches = 0;
  int64_t rewrites_with = 0;
  int64_t rewrites_without = 0;
  int64_t rewritten_tokens = 0;
  int64_t sent_with = 0;
  int64_t sent_without = 0;
  int64_t bill_with = 0;
  int64_t bill_without = 0;
  int64_t reported_input = 0;  // by the provider, cached or not
  int64_t reported_cached = 0;
  int64_t estimated_requests = 0;  // for which the provider's usage is not known
  int64_t output_bill = 0;         // the same on both sides

  // The part of `bill_without` that has a price, and its bills in billionths of a US dollar.
  int64_t priced_bill = 0;
  int64_t cost_with = 0;
  int64_t cost_without = 0;
  int64_t output_cost = 0;

  // The parts of `bill_with`.
  int64_t prefix_bill = 0;
  int64_t results_bill = 0;
  int64_t inputs_bill = 0;
  int64_t agent_bill = 0;  // its reasoning and text
  int64_t user_bill = 0;   // prompts, and what the host adds to them
  int64_t own_bill = 0;    // ctxfold's tools
  int64_t missed_bill = 0;
  int64_t side_bill = 0;  // requests that add no step, such as for a summary

  // Tokens by which requests outgrew the ones before, and by which estimates of that were off.
  int64_t growth = 0;
  int64_t growth_error = 0;

  int64_t assumed_bill = 0;  // the part of `priced_bill` at an earlier model's prices

  int64_t compactions = 0;
  int64_t records_bill = 0;  // a part of `bill_with`
  // Of a conversation's messages, had none been folded. It is kept as a sum of its changes.
  int64_t unfolded_tokens = 0;
  // In billionths of a dollar: for not sending what records stand for, and for cache rewrites and
  // reading again.
  int64_t compaction_saving = 0;
  int64_t compaction_cost = 0;

  int64_t renewals = 0;  // requests that ctxfold made to keep the cache warm
  int64_t renewal_cost = 0;

  int64_t repeated_reads = 0;  // of text that had just come as a pointer

  bool is_priced() const { return priced_bill > 0 && priced_bill == bill_without; }
  Figures& operator+=(const Figures& more);
  Figures& operator-=(const Figures& less);
};

// The names under which figures are stored. JSON prints the first ones as they are.
inline constexpr size_t kPrintedFigures = 19;
inline constexpr auto kFigureNames = std::to_array<std::pair<std::string_view, int64_t Figures::*>>(
    {{"folds", &Figures::folds},
     {"tokensBefore", &Figures::tokens_before},
     {"tokensAfter", &Figures::tokens_after},
     {"retrievals", &Figures::retrievals},
     {"retrievedTokens", &Figures::retrieved_tokens},
     {"misses", &Figures::misses},
     {"errors", &Figures::errors},
     {"requests", &Figures::requests},
     {"extraTurns", &Figures::extra_turns},
     {"batches", &Figures::batches},
     {"cacheRewritesWith", &Figures::rewrites_with},
     {"cacheRewritesWithout", &Figures::rewrites_without},
     {"rewrittenTokens", &Figures::rewritten_tokens},
     {"tokensSentWith", &Figures::sent_with},
     {"tokensSentWithout", &Figures::sent_without},
     {"inputBillWith", &Figures::bill_with},
     {"inputBillWithout", &Figures::bill_without},
     {"reportedInputTokens", &Figures::reported_input},
     {"reportedCachedTokens", &Figures::reported_cached},
     {"estimatedRequests", &Figures::estimated_requests},
     {"outputBill", &Figures::output_bill},
     {"pricedBill", &Figures::priced_bill},
     {"costWith", &Figures::cost_with},
     {"costWithout", &Figures::cost_without},
     {"outputCost", &Figures::output_cost},
     {"prefixBill", &Figures::prefix_bill},
     {"resultsBill", &Figures::results_bill},
     {"inputsBill", &Figures::inputs_bill},
     {"agentBill", &Figures::agent_bill},
     {"userBill", &Figures::user_bill},
     {"ownBill", &Figures::own_bill},
     {"missedBill", &Figures::missed_bill},
     {"sideBill", &Figures::side_bill},
     {"growth", &Figures::growth},
     {"growthError", &Figures::growth_error},
     {"assumedBill", &Figures::assumed_bill},
     {"compactions", &Figures::compactions},
     {"recordsBill", &Figures::records_bill},
     {"unfoldedTokens", &Figures::unfolded_tokens},
     {"compactionSaving", &Figures::compaction_saving},
     {"compactionCost", &Figures::compaction_cost},
     {"renewals", &Figures::renewals},
     {"renewalCost", &Figures::renewal_cost},
     {"repeatedReads", &Figures::repeated_reads}});

inline constexpr size_t kLongestCountName = 80;
// Of the folded turns that a record stands for. Their original is a list of titled sections.
inline constexpr const char* kRecordStrategy = "record";

// A name is empty where it does not apply: a request's bill has no tool or strategy.
struct CountKey {
  std::string day, host, tool, strategy;
  auto operator<=>(const CountKey&) const = default;
};
using Counts = std::map<CountKey, Figures>;

inline Figures& Figures::operator+=(const Figures& more) {
  for (const auto& [name, figure] : kFigureNames) this->*figure += more.*figure;
  return *this;
}

inline Figures& Figures::operator-=(const Figures& less) {
  for (const auto& [name, figure] : kFigureNames) this->*figure -= less.*figure;
  return *this;
}

inline Figures total(const Counts& counts) {
  Figures sum;
  for (const auto& [key, figures] : counts) sum += figures;
  return sum;
}

struct ConversationFigures {
  std::string id;
  std::string title;  // the one piece of content here; empty once it has expired
  std::string host;
  std::string last_day;
  std::vector<std::string> models;
  Figures figures;
};

// A model that a host has planned requests for.
struct SeenModel {
  // Whether ctxfold may change results that were sent, or why not.
  enum class Reach { kHistory, kBoundReasoning, kHostKeepsResults, kBatchesOff };

  std::string host;
  std::string model;  // empty if the host names none
  Reach reach = Reach::kHistory;
  bool is_priced = false;
  int64_t at = 0;  // Unix time in milliseconds, of its last request
};

struct RequestRecord {
  int64_t at = 0;  // Unix time in milliseconds
  std::string host;
  std::string conversation;
  int64_t context_with = 0;
  int64_t context_without = 0;
  int64_t bill_with = 0;
  int64_t bill_without = 0;
  bool batch = false;
  bool extra_turn = false;
};

}  // namespace ctxfold
