// Text to view: detect, fold without loss, fold with loss, and let the gate choose.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "fold/gate.h"
#include "fold/marker.h"
#include "fold/request.h"
#include "fold/strategy.h"

namespace ctxfold::fold {

struct Outcome {
  // "folded", or why not: "unknown_content", "exact_read", "answer", "too_dense", "small_saving",
  // "unsafe_view", "strategy_error" or "circuit_open".
  std::string_view reason;
  std::string_view strategy;
  bool lossy = false;
  bool was_cut = false;  // by the host, before the original was stored
  size_t tokens_before = 0;
  size_t tokens_after = 0;   // with the marker
  std::string body;          // the view up to its marker
  std::string summary;       // for the marker
  std::string instructions;  // what the host appended, to follow the marker
  std::string trace;

  bool folded() const { return reason == "folded"; }
  std::string view(std::string_view hash, MarkerStyle style = MarkerStyle::kFull) const;
};

class Pipeline {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit Pipeline(std::span<const Strategy> candidates = strategies())
      : strategies_(candidates) {}

  // A strategy's exception becomes an outcome, and after three in a row the strategy rests for a
  // minute. Several threads may fold at once.
  Outcome fold(std::string_view original, Request request, const Gate& gate = {},
               Time now = std::chrono::steady_clock::now());

 private:
  struct Failures {
    int in_a_row = 0;
    Time last;
  };
  bool is_resting(std::string_view strategy, Time now);
  void record(std::string_view strategy, bool threw, Time now);

  std::span<const Strategy> strategies_;
  std::mutex mutex_;
  std::map<std::string_view, Failures> failures_;  // by strategy
};

}  // namespace ctxfold::fold
