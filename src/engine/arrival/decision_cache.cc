#include "engine/arrival/decision_cache.h"

namespace ctxfold::engine {
namespace {

size_t size_of(const fold::Outcome& outcome) {
  return outcome.body.size() + outcome.instructions.size();
}

}  // namespace

const fold::Outcome* DecisionCache::find(const std::string& key, Time now) {
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  if (now - found->second->added >= kLifetime) {
    erase(found->second);
    return nullptr;
  }
  entries_.splice(entries_.begin(), entries_, found->second);
  return &entries_.front().outcome;
}

void DecisionCache::add(const std::string& key, const fold::Outcome& outcome, Time now) {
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
