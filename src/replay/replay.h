// Runs a recording through an engine of its own, as its host's adapter would have.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ctxfold/figures.h"
#include "replay/recording.h"
#include "replay/settings.h"

namespace ctxfold::replay {

struct Fold {
  std::string tool, subject, strategy;
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  std::string original, view;
};

// Where a replay cannot be exact.
struct Caveats {
  size_t cut_and_lost = 0;      // results that the host cut, whose rest is gone
  size_t folded_and_sized = 0;  // folded at the time; the recording says from what size
  size_t already_folded = 0;    // conversations that ran with ctxfold, and do not say
  size_t assumed_prices = 0;    // conversations that name no model and no cost
};

struct Outcome {
  Counts counts;
  std::map<std::string, Figures> by_model;
  std::vector<RequestRecord> requests;
  bool binds_reasoning = false;  // of some model, so that nothing sent to it may change
  Caveats caveats;
  std::vector<Fold> largest_folds;
};

// With this host and these models, or as if the host let ctxfold edit history and no model bound
// its reasoning to that.
enum class Limits { kAsRecorded, kNone };

Outcome replay(const Recording& recording, const Settings& settings,
               Limits limits = Limits::kAsRecorded);

// Keeps the dozen folds that took out the most, in that order, but only a few of each strategy.
void keep_if_large(std::vector<Fold>& largest, Fold fold);

}  // namespace ctxfold::replay
