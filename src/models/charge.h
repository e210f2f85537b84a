// From the sizes of a request and what the provider reported of it, to its price.
#pragma once

#include <cstdint>
#include <optional>

#include "ctxfold/conversation.h"
#include "models/meter.h"
#include "models/prices.h"

namespace ctxfold::models {

struct Tariff {
  Prices prices;
  double dollars_per_million = 0;               // of uncached input tokens; 0 if unknown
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

// Of a reply to a request of `tokens`.
double output_bill(const Prices& prices, int64_t tokens, double reply_tokens);

// How a conversation's provider has been seen to cache, which outranks any price list.
class CacheHabits {
 public:
  void note(const Usage& usage);
  // The rules that the next request will meet.
  Prices applied_to(Prices prices) const;
  // Sets the bill of a request that is like the last one noted, but for its size and its hit.
  // `uncached_tokens` of it are neither read from the cache nor written to it.
  void bill(Charge& charge, const Prices& prices, int64_t uncached_tokens) const;

 private:
  size_t requests_ = 0;
  bool reads_ = false;
  std::optional<double> long_share_;  // of the last write that was reported
};

}  // namespace ctxfold::models
