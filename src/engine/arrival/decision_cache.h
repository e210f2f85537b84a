#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "fold/pipeline.h"

namespace ctxfold::engine {

// Remembers recent outcomes under a digest of everything that decided them.
class DecisionCache {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr size_t kMostEntries = 512;
  static constexpr size_t kMostBytes = 2'000'000;
  static constexpr size_t kLargestView = 250'000;
  static constexpr std::chrono::minutes kLifetime{30};

  std::optional<fold::Outcome> find(const std::string& key, Time now);
  // Outcomes that depend on a passing failure are not kept.
  void add(const std::string& key, const fold::Outcome& outcome, Time now);

 private:
  struct Entry {
    std::string key;
    fold::Outcome outcome;
    Time added;
  };
  void erase(std::list<Entry>::iterator entry);

  std::mutex mutex_;
  std::list<Entry> entries_;  // most recently used first
  std::unordered_map<std::string, std::list<Entry>::iterator> index_;
  size_t bytes_ = 0;
};

}  // namespace ctxfold::engine
