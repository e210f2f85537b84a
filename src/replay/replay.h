// Runs a recording through an engine of its own, as its host's adapter would have.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ctxfold/figures.h"
#include "replay/advice.h"
#include "replay/settings.h"
#include "report/report.h"

namespace ctxfold::replay {

// Where a replay cannot be exact: a noun to count, and the rest of the sentence.
using Caveat = std::pair<std::string_view, std::string_view>;
using Caveats = std::map<Caveat, size_t>;

// Whether ctxfold would have saved something, or was there and the saving is known or not.
enum class Saving { kHad, kPossible, kUnknown };

struct Outcome {
  Saving saving = Saving::kPossible;
  Counts counts;
  std::map<std::string, Figures> by_model;
  std::vector<RequestRecord> requests;
  Caveats caveats;
  SetupChanges changes;
  std::vector<report::Fold> largest_folds;
};

Outcome replay(const Recording& recording, const Settings& settings);

// Keeps the dozen folds that took out the most, in that order, but only a few of each strategy.
void keep_if_large(std::vector<report::Fold>& largest, report::Fold fold);

}  // namespace ctxfold::replay
