#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "history/batches/costs.h"
#include "history/batches/name_counts.h"
#include "history/residue/residue.h"
#include "history/staleness/liveness.h"

namespace ctxfold::history {

// Weighs folding old results against the cache rewrite and the risk of retrievals.
class Batcher {
 public:
  Batcher(const Transcript& transcript, const Liveness& liveness, const Settings& settings)
      : transcript_(transcript), liveness_(liveness), settings_(settings) {}

  struct Permits {
    std::function<bool(const Result&)> may_fold;
    std::function<bool(const Result&)> may_repair;
  };

  // The folds of a batch that pays now, if there is one. `may_lose` is how far the bill may rise
  // should the conversation end with this request.
  std::vector<Change> find_batch(const Moment& moment, const Costs& costs, const Permits& permits,
                                 double may_lose);

  // Folds a result whatever it costs. Empty if its view would be no shorter, or its original is
  // gone.
  std::optional<Change> fold_now(const Result& result, const Moment& moment);

  // Reads one more result, so that a later batch need not. False if there is none.
  bool read_ahead();

  // Must be told of every change of a view.
  void view_changed(const Result& result);

 private:
  struct Fold {
    const Result* result;
    FoldableResult::Choice choice;
    double saved_tokens = 0;
    double risk = 0;
  };

  // A result that may be worth folding, or folding further.
  struct Open {
    std::optional<FoldableResult> foldable;
    bool weighed = false;
  };

  // What folding a result means for the results that point at it.
  struct Dependents {
    std::vector<text::LineRange>
        pinned;  // its lines that must stay, for pointers that cannot change
    std::vector<const Pointer*> repairable;
  };

  FoldableResult* foldable_of(const Result& result, const Moment& moment);
  Dependents dependents_of(const Result& result, const std::set<size_t>& folded,
                           const Permits& permits) const;
  std::optional<text::LineRange> lines_being_edited(const Result& result) const;
  std::optional<Fold> weigh(const Result& result, const Dependents& dependents,
                            const Moment& moment, const Costs& costs);
  void open_new_results();
  std::vector<const Result*> find_candidates(const Permits& permits);
  std::vector<Fold> weigh_all(const std::vector<const Result*>& candidates, const Moment& moment,
                              const Costs& costs, const Permits& permits);
  size_t best_prefix(const std::vector<Fold>& folds, const Moment& moment, const Costs& costs,
                     double may_lose) const;

  const Transcript& transcript_;
  const Liveness& liveness_;
  const Settings& settings_;
  NameCounts name_counts_{transcript_};
  std::map<size_t, Open> open_;
  size_t results_seen_ = 0;
  size_t results_read_ = 0;
  size_t next_look_ = 0;  // a step
};

}  // namespace ctxfold::history
