// What a provider charges for a series of requests, given what its cache holds.
#pragma once

#include <cstdint>
#include <vector>

#include "models/prices.h"

namespace ctxfold::models {

// A text, a tool call or a tool result.
struct Block {
  uint64_t key = 0;  // equal for equal content
  size_t tokens = 0;
  size_t source = 0;  // the caller's number for where the tokens come from
};

struct Charge {
  size_t tokens = 0;
  size_t cached_tokens = 0;
  size_t rewritten_tokens = 0;  // would have been cached, had nothing before them changed
  double bill = 0;              // in uncached input tokens
};

// Holds the blocks of the next request. A request that only appends costs time for its new blocks.
class PromptCache {
 public:
  size_t size() const { return blocks_.size(); }
  const Block& operator[](size_t index) const { return blocks_[index]; }
  // The block in that place in the last request, if it was that long.
  const Block* last_sent(size_t index) const;
  const std::vector<size_t>& tokens_by_source() const { return tokens_by_source_; }

  void append(const Block& block);
  void replace(size_t index, const Block& block);
  void truncate(size_t size);

  // Takes the first `size` blocks for an earlier request's, without charging for it.
  void assume_sent(size_t size, int64_t at_ms);
  // `prefix_tokens` stand before the blocks and never change. A time of 0 keeps the cache warm.
  Charge send(const Prices& prices, size_t prefix_tokens, int64_t at_ms);

 private:
  size_t blocks_that_hit(size_t unchanged, const Prices& prices);
  size_t tokens_from(size_t index) const;

  std::vector<Block> blocks_;
  std::vector<size_t> tokens_by_source_;
  size_t tokens_ = 0;

  std::vector<Block> sent_;
  std::vector<size_t> request_ends_;  // where the cache has entries
  size_t untouched_ = 0;              // leading blocks known to equal those sent
  int64_t sent_at_ms_ = 0;
};

}  // namespace ctxfold::models
