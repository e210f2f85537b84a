// What a strategy is told about the output that it folds.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "ctxfold/scorer.h"
#include "text/query.h"

namespace ctxfold::fold {

enum class Strength { kConservative, kBalanced, kAggressive };

enum class TextStrategy { kSentences, kKompress, kHeadTail };

struct KompressSettings {
  bool enabled = true;
  size_t min_words = 10;
  size_t chunk_words = 350;
  double score_threshold = 0.5;
  std::optional<double> target_ratio;
  bool must_keep = true;
  size_t max_word_chars = 64;
};

// The user's options. A cap that is not set leaves the choice to the strategy.
struct Settings {
  std::optional<size_t> max_rows;
  std::optional<size_t> max_cell_chars;
  std::optional<size_t> max_matches_per_file;
  std::optional<size_t> max_log_lines;
  std::optional<size_t> max_text_chars;
  std::optional<size_t> max_table_lines;
  TextStrategy text_strategy = TextStrategy::kSentences;
  KompressSettings kompress;
};

struct Request {
  text::Query query;
  Strength strength = Strength::kBalanced;
  Settings settings;
  std::string command;  // the shell command, if any: a hint, never the reason for a detection
  bool failed = false;  // the command's exit status was not zero
  Scorer scorer;        // for Kompress; empty for the built-in rules

  // A budget for balanced folding, adjusted to the strength.
  size_t scaled(size_t budget) const {
    if (strength == Strength::kBalanced) return budget;
    return strength == Strength::kConservative ? 2 * budget : (budget + 1) / 2;
  }
};

}  // namespace ctxfold::fold
