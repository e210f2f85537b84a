#include "engine/arrival/decision_cache.h"

namespace ctxfold::engine {
namespace {

size_t size_of(const fold::Outcome& outcome) {
  return outcome.body.size() + outcome.instructions.size();
}

}  // namespace

std::optional<fold::Outcome> DecisionCache::find(const std::string& key, Time now) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(key);
  if (found == index_.end()) return std::nullopt;
  if (now - found->second->added >= kLifetime) {
    erase(found->second);
    return std::nullopt;
  }
  entries_.splice(entries_.begin(), entries_, found->second);
  return entries_.front().outcome;
}

void DecisionCache::add(const std::string& key, const fold::Outcome& outcome, Time now) {
  const std::scoped_lock lock(mutex_);
  if (!outcome.is_stable() || size_of(outcome) > kLargestView || index_.contains(key)) return;
  entries_.push_front({key, outcome, now});
  index_[key] = entries_.begin();
  bytes_ += size_of(outcome);
  while (entries_.size() > kMostEntries || bytes_ > kMostBytes) erase(std::prev(entries_.end()));
}

void DecisionCache::erase(std::list<Entry>::iterator entry) {
  bytes_ -= size_of(entry->outcome);
  index_.erase(entry->key);
  entries_.erase(entry);
}

}  // namespace ctxfold::engine
