#pragma once

#include <functional>
#include <map>
#include <vector>

#include "history/liveness.h"
#include "history/names.h"
#include "history/outlook.h"
#include "history/residue.h"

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
  std::vector<Change> find_batch(const Moment& moment, const Outlook& outlook,
                                 const Permits& permits, double may_lose);

  // Folds a result whatever it costs. Empty if its view would be no shorter, or its original is
  // gone.
  std::optional<Change> fold_now(const Result& result, const Moment& moment,
                                 const Outlook& outlook);

  // Must be told of every change of a view.
  void view_changed(const Result& result);

 private:
  struct Fold {
    const Result* result;
    Dossier::Choice choice;
    double saved_tokens;
    double risk;
  };
  struct Balance {
    double gain = 0;
    double outlay = 0;  // the rise of this request's price
  };

  void count_names();
  void count_copies(size_t result, int sign);
  Dossier* dossier_of(const Result& result, const Moment& moment);
  Dossier::Terms terms_for(const Result& result, const Outlook& outlook) const;
  double chance_of_edit(const Result& result) const;
  std::vector<const Result*> find_candidates(const Permits& permits);
  std::vector<Fold> weigh(const std::vector<const Result*>& candidates, const Moment& moment,
                          const Outlook& outlook, const Permits& permits);
  size_t best_prefix(const std::vector<Fold>& folds, const Moment& moment, const Outlook& outlook,
                     double may_lose) const;

  const Transcript& transcript_;
  const Liveness& liveness_;
  const Settings& settings_;
  Names names_;
  std::vector<std::vector<Names::Id>> sent_names_;
  size_t messages_counted_ = 0;
  std::map<size_t, std::optional<Dossier>> open_;  // the results that are large and not yet folded
  size_t results_seen_ = 0;
};

}  // namespace ctxfold::history
