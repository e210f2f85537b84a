// Runs a recording through an engine of its own, as its host's adapter would have.
#pragma once

#include <string>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "engine/telemetry/request_meter.h"
#include "replay/recording.h"
#include "store/counts.h"

namespace ctxfold::replay {

struct Settings {
  // Over those of the config files. Whatever they say, the store is in memory and no trace is
  // written.
  std::string options = "{}";
  bool use_environment = true;
  // Prices are dollars for a million tokens.
  Model model{3, 15, 0.3, 3.75, 1'000'000};
  size_t prefix_tokens = engine::kUsualPrefixTokens;
  bool ignore_pauses = false;
  bool arrival_only = false;  // never plan the history
};

struct Fold {
  std::string tool, subject, strategy;
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  std::string original, view;
};

// Where a replay cannot be exact.
struct Caveats {
  size_t fixed_histories = 0;   // conversations planned although their host would not allow it
  size_t cut_and_lost = 0;      // results that the host cut, whose rest is gone
  size_t folded_and_sized = 0;  // folded at the time; the recording says from what size
  size_t folded_unsized = 0;
};

struct Outcome {
  std::string format;
  store::Counts counts;
  std::vector<store::RequestRecord> requests;
  int64_t output_bill = 0;  // the same on both sides, in uncached input tokens
  Caveats caveats;
  std::vector<Fold> largest_folds;
};

// Throws an Error for invalid configuration.
void check_settings(const Settings& settings);
Outcome replay(Recording recording, const Settings& settings);

// Keeps the dozen folds that took out the most, in that order, but only a few of each strategy.
void keep_if_large(std::vector<Fold>& largest, Fold fold);

}  // namespace ctxfold::replay
