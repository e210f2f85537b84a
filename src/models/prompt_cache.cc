#include "models/prompt_cache.h"

#include <algorithm>

#include "models/meter.h"

namespace ctxfold::models {

const Block* PromptCache::last_sent(size_t index) const {
  return index < sent_.size() ? &sent_[index] : nullptr;
}

void PromptCache::append(const Block& block) {
  blocks_.push_back(block);
  if (block.source >= tokens_by_source_.size()) tokens_by_source_.resize(block.source + 1);
  tokens_by_source_[block.source] += block.tokens;
  tokens_ += block.tokens;
}

void PromptCache::replace(size_t index, const Block& block) {
  Block& old = blocks_[index];
  tokens_by_source_[old.source] += block.tokens - old.tokens;
  tokens_ += block.tokens - old.tokens;
  old = {block.key, block.tokens, old.source};
  untouched_ = std::min(untouched_, index);
}

void PromptCache::truncate(size_t size) {
  for (; blocks_.size() > size; blocks_.pop_back()) replace(blocks_.size() - 1, {});
}

void PromptCache::assume_sent(size_t size, int64_t at_ms) {
  sent_.assign(blocks_.begin(), blocks_.begin() + static_cast<ptrdiff_t>(size));
  request_ends_ = {size};
  untouched_ = size;
  sent_at_ms_ = at_ms;
}

size_t PromptCache::tokens_from(size_t index) const {
  size_t tokens = 0;
  for (; index < blocks_.size(); ++index) tokens += blocks_[index].tokens;
  return tokens;
}

size_t PromptCache::blocks_that_hit(size_t unchanged, const Prices& prices) {
  if (unchanged == sent_.size()) return unchanged;
  while (!request_ends_.empty() && request_ends_.back() > unchanged) request_ends_.pop_back();
  return CacheEntries(prices, request_ends_, blocks_.size(), [](size_t) { return 1; })
      .first_miss(unchanged);
}

Charge PromptCache::send(const Prices& prices, size_t prefix_tokens, int64_t at_ms) {
  const size_t common = std::min(sent_.size(), blocks_.size());
  size_t unchanged = untouched_;
  while (unchanged < common && sent_[unchanged].key == blocks_[unchanged].key) ++unchanged;
  if (is_cold(prices, sent_at_ms_, at_ms)) request_ends_.clear();

  Charge charge{.tokens = prefix_tokens + tokens_};
  if (!request_ends_.empty()) {
    const size_t missed = tokens_from(blocks_that_hit(unchanged, prices));
    charge.cached_tokens = charge.tokens - missed;
    charge.rewritten_tokens = missed - tokens_from(common);
  }
  charge.bill = request_cost(prices, static_cast<double>(charge.tokens),
                             static_cast<double>(charge.cached_tokens));

  sent_.resize(unchanged);
  sent_.insert(sent_.end(), blocks_.begin() + static_cast<ptrdiff_t>(unchanged), blocks_.end());
  request_ends_.push_back(blocks_.size());
  untouched_ = blocks_.size();
  sent_at_ms_ = at_ms;
  return charge;
}

}  // namespace ctxfold::models
