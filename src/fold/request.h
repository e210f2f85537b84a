// What a strategy is told about the output that it folds.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calls/call.h"
#include "ctxfold/scorer.h"
#include "hosts/host.h"
#include "text/lines.h"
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
  std::string command;  // the shell command, if any
  bool failed = false;  // the command's exit status was not zero
  Scorer scorer;        // for Kompress; empty for the built-in rules
  calls::Purpose purpose = calls::Purpose::kUnstated;
  // The user chose a rule, a strength or a profile that folds answers too.
  bool asked_for_less = false;
  // What the host would send, if it would cut the output.
  std::optional<std::string_view> host_text;
  hosts::Cut host_cut = hosts::kUsualCut;  // says that, where it is not given

  // The pipeline sets these. A cut costs the agent a turn if it leaves a mere glimpse, or a failure
  // without its end.
  std::vector<text::LineRange> host_lines;
  bool cut_costs_a_turn = false;

  bool is_cut() const { return host_text.has_value(); }
  // Whether lines may be left out of whatever is recognised, be it noise or not.
  bool folds_answers() const { return asked_for_less || purpose == calls::Purpose::kUnstated; }
  // The most bytes that a view in place of the host's cut may take.
  size_t most_bytes() const {
    constexpr size_t kLargest = 45'000;
    constexpr size_t kWorthATurn = 2'400;
    const size_t host = host_text ? host_text->size() : SIZE_MAX;
    return std::min(kLargest, cut_costs_a_turn ? host + kWorthATurn : host - host / 10);
  }
  // What it should take at most, to be clearly cheaper.
  size_t room() const { return most_bytes() - (cut_costs_a_turn ? 0 : most_bytes() / 5); }
  // Whether records are noise. Those that a command lists are its answer, and so are a tool's
  // unless they are several times what any host would show.
  bool prints_data(size_t bytes) const {
    using enum calls::Purpose;
    constexpr size_t kLargestAnswer = 250'000;
    return purpose == kFile || purpose == kLog ||
           (purpose == kUnknownTool && bytes > kLargestAnswer);
  }
  // A budget for balanced folding, adjusted to the strength.
  size_t scaled(size_t budget) const {
    if (strength == Strength::kBalanced) return budget;
    return strength == Strength::kConservative ? 2 * budget : (budget + 1) / 2;
  }
};

}  // namespace ctxfold::fold
