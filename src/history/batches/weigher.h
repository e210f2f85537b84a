#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "history/batches/costs.h"
#include "history/batches/names.h"
#include "history/residue/residue.h"
#include "history/staleness/liveness.h"

namespace ctxfold::history {

// One result's part in a batch.
struct Fold {
  const Result* result;
  Choice choice;
  double saved_tokens = 0;
  double risk = 0;  // the cost of the retrievals to expect
};

// Works out which old results may be folded, and what folding each would keep, save and risk.
class Weigher {
 public:
  Weigher(const Transcript& transcript, const Liveness& liveness, const Settings& settings)
      : transcript_(transcript), liveness_(liveness), settings_(settings) {}

  // Whether the host, the user's settings and the kind of result allow any other view of it.
  bool may_change(const Result& result, const NextRequest& request) const;
  // Whether the agent is also done with it.
  bool may_fold(const Result& result, const NextRequest& request) const;

  // The results that are large enough to fold, or to fold further, the newest first.
  std::vector<const Result*> open_results();
  // The folds that are worth their risk, should a batch take place. `candidates` come newest first.
  std::vector<Fold> weigh_all(const std::vector<const Result*>& candidates,
                              const NextRequest& request, const Costs& costs);
  View view_of(const Fold& fold) const {
    return open_.at(fold.result->index).foldable->write(fold.choice.kept);
  }
  // No more than the outline. Empty if that would be no shorter, or the original is gone.
  std::optional<View> outline_of(const Result& result, const NextRequest& request);

  // Does a small part of what later calls will need. False once there is no more.
  bool read_ahead();
  // Must be told of every change of a view.
  void view_changed(const Result& result);

 private:
  struct Open {
    std::optional<FoldableResult> foldable;
    bool weighed = false;
  };

  // What folding a result means for the results that point at it.
  struct Dependents {
    std::vector<text::LineRange> pinned;  // must stay, for pointers that cannot change
    std::vector<const Pointer*> repairable;
  };

  void open_new_results();
  FoldableResult* foldable_of(const Result& result, const NextRequest& request);
  Dependents dependents_of(const Result& result, const std::set<size_t>& folded,
                           const NextRequest& request) const;
  std::optional<text::LineRange> lines_being_edited(const Result& result) const;
  std::optional<Fold> weigh(const Result& result, const Dependents& dependents,
                            const NextRequest& request, const Costs& costs, PassageSet& weighed);

  const Transcript& transcript_;
  const Liveness& liveness_;
  const Settings& settings_;
  Names names_{transcript_};
  std::map<size_t, Open> open_;
  size_t results_seen_ = 0;
  size_t results_read_ = 0;
};

}  // namespace ctxfold::history
