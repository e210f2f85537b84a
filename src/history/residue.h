// What is left of an old result once it is folded.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fold/marker.h"
#include "history/layout.h"
#include "history/names.h"
#include "history/transcript.h"

namespace ctxfold::history {

// A result's lines with their names and sizes, worked out once for all the times it is weighed.
class Dossier {
 public:
  // `original` is the stored one, for a result that was folded on arrival.
  Dossier(const Result& result, std::optional<std::string> original, Names& names);

  struct Choice {
    std::vector<bool> kept;
    std::vector<Names::Id> kept_names;
    size_t tokens = 0;
    double chance_of_need = 0;  // how many of the names that go out of sight will be wanted
  };

  struct Terms {
    double chance_of_name = 0;   // that a name seen once is wanted again
    double chance_of_edit = 0;   // that a region which nobody has spoken of is edited
    double tokens_per_need = 0;  // how many kept tokens cost as much as one retrieval
    bool with_outline = false;
  };

  // Picks the lines to keep. `names` must no longer count this result's copies.
  Choice choose(const Names& names, const Terms& terms) const;

  View write(const Choice& choice, fold::MarkerStyle style) const;

 private:
  struct Line {
    uint32_t number;
    uint32_t tokens;
    uint32_t names_begin, names_end;
  };

  struct Stretch {
    text::LineRange lines;
    size_t tokens;
    std::vector<Names::Id> declared;
    size_t names_begin, names_end;
  };

  text::LineRange body() const;
  void add_stretches(const std::vector<Region>& regions, Names& names);
  void keep_regions(const Names& names, const Terms& terms, Choice& choice) const;
  void keep_landmarks(Choice& choice) const;
  void keep_names(const Names& names, const Terms& terms, Choice& choice) const;

  const Result& result_;
  std::unique_ptr<const std::string> original_;
  bool is_listing_;
  fold::Document document_;
  std::vector<Line> lines_;  // those that hold names
  std::vector<Names::Id> names_;
  std::vector<size_t> landmarks_;
  std::vector<Stretch> stretches_;
};

}  // namespace ctxfold::history
