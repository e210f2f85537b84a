#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string_view>

namespace ctxfold::fold {

// Rests a strategy for a minute once it has thrown three times in a row. Any thread may call it.
class CircuitBreaker {
 public:
  using Time = std::chrono::steady_clock::time_point;

  bool is_open(std::string_view strategy, Time now) const {
    const std::scoped_lock lock(mutex_);
    const auto state = states_.find(strategy);
    return state != states_.end() && state->second.failures >= kFailuresToOpen &&
           now < state->second.last_failure + kCooldown;
  }

  // `strategy` must outlive the breaker.
  void failed(std::string_view strategy, Time now) {
    const std::scoped_lock lock(mutex_);
    State& state = states_[strategy];
    ++state.failures;
    state.last_failure = now;
  }

  void succeeded(std::string_view strategy) {
    const std::scoped_lock lock(mutex_);
    states_.erase(strategy);
  }

 private:
  static constexpr int kFailuresToOpen = 3;
  static constexpr std::chrono::seconds kCooldown{60};

  struct State {
    int failures = 0;
    Time last_failure;
  };
  mutable std::mutex mutex_;
  std::map<std::string_view, State> states_;
};

}  // namespace ctxfold::fold
