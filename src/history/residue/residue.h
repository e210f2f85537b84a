// What is left of an old result once it is folded: an outline, and whole passages.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "history/batches/names.h"
#include "history/settings.h"
#include "history/staleness/liveness.h"

namespace ctxfold::history {

// A whole thought: a function or a stretch of a long one, a paragraph, a hunk, a match, a path.
struct Passage {
  text::LineRange lines;
  std::string_view declared_name;
};

// The parts of a result that make sense on their own.
struct Layout {
  static constexpr uint32_t kNoHeading = UINT32_MAX;

  text::LineRange body;           // between the tool's header and its footer
  std::vector<Passage> passages;  // cover the body
  // The lines that say best what a result was, the most telling first: a file's declarations, a
  // text's headings, a diff's files, a command's errors.
  std::vector<size_t> outline;
  // The runner's totals and the host's remarks.
  std::vector<text::LineRange> essentials;
  // For each line, the one that it stands under: its function, class, file, section or header row.
  std::vector<uint32_t> headings;
  bool is_file = false;
  bool reports_failure = false;
};

// `document` holds the result's lines, or those of its stored original.
Layout find_layout(const Result& result, const fold::Document& document);

// A result's passages with their names and sizes, worked out once for all the times it is weighed.
class FoldableResult {
 public:
  // `original` is the stored one, for a result that was folded on arrival.
  FoldableResult(const Result& result, std::optional<std::string> original, Names& names,
                 const Settings& settings);

  // Lines that stay or go together: a passage, or one line of the outline.
  struct Unit {
    text::LineRange lines;
    size_t tokens = 0;
    bool is_passage = false;
    bool opens_file = false;
    uint64_t digest = 0;  // of a passage's text, without its numbers
    std::vector<Names::Id> declared;
  };

  // Marks the names that the result declares.
  void declare(Names& names) const;

  // Whether the lines that stay are the host's own, so that pointers can lead to them.
  bool is_exact() const { return is_exact_; }
  bool thins_numbers() const { return thins_numbers_; }
  const Result& result() const { return result_; }
  const fold::Document& document() const { return document_; }
  const Layout& layout() const { return layout_; }
  const std::vector<Unit>& units() const { return units_; }
  size_t tokens_of(text::LineRange lines) const;

  // The different names in the result, and for some lines, the places of theirs among those.
  const std::vector<Names::Id>& names() const { return names_; }
  std::span<const uint32_t> names_in(text::LineRange lines) const {
    return std::span(places_).subspan(first_place_[lines.begin],
                                      first_place_[lines.end] - first_place_[lines.begin]);
  }

  View write(const std::vector<bool>& kept) const;

 private:
  void find_names(Names& names);
  std::string_view note_on_gap(text::LineRange lines) const;

  const Result& result_;
  const Settings& settings_;
  std::unique_ptr<const std::string> original_;
  fold::Document document_;
  bool is_exact_;
  bool thins_numbers_;
  Layout layout_;
  std::vector<Unit> units_;
  std::vector<Names::Id> names_;
  std::vector<uint32_t> places_;
  std::vector<uint32_t> first_place_;  // by line
};

// The lines of a result that stay in sight.
struct Choice {
  std::vector<bool> kept;
  std::vector<Names::Id> kept_names;
  size_t tokens = 0;
  double expected_needs = 0;  // of what goes out of sight
};

// The digests of passages.
using PassageSet = boost::unordered_flat_set<uint64_t>;

// What the conversation says about the lines that the agent may come back for. `names` must no
// longer count the copies in the result that is folded.
struct Evidence {
  const Transcript& transcript;
  const Liveness& liveness;
  const Names& names;
  // These passages stand in a later result too, so they will not be edited from this one.
  const PassageSet& weighed_already;
};

// Keeps the `pinned` lines, the essentials, some of the outline, and each unit whose chance of
// being needed, times `tokens_per_need`, is above its size. A kept line keeps its headings. A
// result that is already folded only loses lines.
Choice choose_lines(const FoldableResult& foldable, const Evidence& evidence,
                    double tokens_per_need, std::span<const text::LineRange> pinned = {});

}  // namespace ctxfold::history
