// What is left of an old result once it is folded.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fold/marker.h"
#include "history/batches/chances.h"
#include "history/batches/names.h"
#include "history/residue/layout.h"

namespace ctxfold::history {

// A result's lines with their names and sizes, worked out once for all the times it is weighed.
class FoldableResult {
 public:
  // `original` is the stored one, for a result that was folded on arrival.
  FoldableResult(const Result& result, std::optional<std::string> original, Names& names);

  struct Choice {
    std::vector<bool> kept;
    std::vector<Names::Id> kept_names;
    size_t tokens = 0;
    double expected_needs = 0;  // of what goes out of sight
  };

  // Marks the names that the result declares.
  void declare(Names& names) const;

  // Whether the lines that stay are the host's own, so that pointers can lead to them.
  bool is_exact() const { return is_exact_; }

  // Picks the lines to keep: the `pinned` ones, the landmarks, and any others whose chance of being
  // needed, times `tokens_per_need`, is above their size. A result that is already folded only
  // loses lines. `names` must no longer count this result's copies.
  Choice choose(const Names& names, const Chances& chances, double tokens_per_need,
                std::span<const text::LineRange> pinned = {}) const;

  View write(const Choice& choice, fold::MarkerStyle style) const;

 private:
  struct Line {
    uint32_t number, tokens, names_begin, names_end;
  };
  struct Stretch {
    text::LineRange lines;
    size_t tokens;
    std::vector<Names::Id> declared;
    size_t names_begin, names_end;
  };
  class Chooser;

  text::LineRange body() const {
    return is_exact_ ? result_.listing.body() : text::LineRange{0, document_.size()};
  }
  std::span<const Names::Id> names_between(size_t begin, size_t end) const {
    return {names_.data() + begin, end - begin};
  }
  std::span<const uint32_t> slots_of(const Line& line) const {
    return {slots_.data() + line.names_begin, line.names_end - line.names_begin};
  }
  void find_names(Names& names);
  void add_stretches(const std::vector<Region>& regions, Names& names);

  const Result& result_;
  std::unique_ptr<const std::string> original_;
  fold::Document document_;
  bool is_exact_;
  std::vector<Line> lines_;  // those that hold names
  std::vector<Names::Id> names_;
  std::vector<Names::Id> distinct_;
  std::vector<uint32_t> slots_;  // for each of names_, its place in distinct_
  std::vector<size_t> landmarks_;
  std::vector<Stretch> stretches_;
};

}  // namespace ctxfold::history
