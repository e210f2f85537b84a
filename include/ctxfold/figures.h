// What the store remembers of the engine's work: names and numbers, never content.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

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

  Figures& operator+=(const Figures& more);
};

// The names under which figures are stored and printed.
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
     {"reportedCachedTokens", &Figures::reported_cached}});

inline constexpr size_t kLongestCountName = 80;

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
