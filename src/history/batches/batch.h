#pragma once

#include <vector>

#include "history/batches/weigher.h"

namespace ctxfold::history {

// Decides when folding old results pays for the rewrite of the cache, and how far back it does.
class Batcher {
 public:
  Batcher(const Transcript& transcript, Weigher& weigher)
      : transcript_(transcript), weigher_(weigher) {}

  // The folds of a batch that pays now, if there is one.
  std::vector<Change> find_batch(const NextRequest& request, const Costs& costs);
  // Whether one is likely to pay after the next step.
  bool is_batch_near() const;
  // `batch_tokens` were taken out of results already sent, at the price of `rewritten_tokens`.
  void charge_request(const Costs& costs, size_t batch_tokens, size_t rewritten_tokens);

 private:
  size_t unfolded_tokens() const { return transcript_.sent_tokens() + transcript_.saved_tokens(); }
  double leaving_working_set(size_t steps) const;
  double gain_of_waiting(double saved, const Costs& costs, size_t start) const;
  size_t best_prefix(const std::vector<Fold>& folds, const Costs& costs) const;

  const Transcript& transcript_;
  Weigher& weigher_;
  size_t next_look_ = 0;    // a step
  bool has_found_ = false;  // at the last look, a batch that paid
  double bill_ = 0;         // so far, had nothing been folded
  double balance_ = 0;      // saved, less rewrites and retrievals
  size_t tokens_ = 0;       // at the last request: its size had nothing been folded,
  size_t saved_ = 0;        // what was folded of that,
  size_t steps_ = 0;        // and its step
};

}  // namespace ctxfold::history
