// The lines chosen from a log or a listing. No line can be chosen without its headings.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "fold/draft.h"
#include "fold/log/blocks.h"
#include "fold/log/headings.h"
#include "fold/log/templates.h"
#include "fold/request.h"
#include "text/lines.h"

namespace ctxfold::fold {

enum class Shown : uint8_t { kNo, kAsSample, kAsEvidence, kWhole };

// A gap saves more bytes than this. Its mark costs half as many, and breaks the text.
constexpr size_t kShortestGap = 160;

// Longer lines are clipped.
constexpr size_t widest_line(Shown shown) {
  return shown == Shown::kWhole ? UINT32_MAX : shown == Shown::kAsEvidence ? 1600 : 320;
}

class LineSelection {
 public:
  // Whatever is allowed, the lines stay within the room that the request leaves for a view.
  LineSelection(const TemplatedLog& log, const Request& request,
                std::span<const DiagnosticBlock> blocks = {});

  const TemplatedLog& log() const { return log_; }
  const Headings& headings() const { return headings_; }
  Shown shown(size_t line) const { return is_required_[line] ? Shown::kWhole : shown_[line]; }
  bool has(size_t line) const { return shown_[line] != Shown::kNo; }
  // Lines with unusual numbers, the oddest first, and whether a line is one.
  const std::vector<uint32_t>& outliers() const { return outliers_; }
  bool is_outlier(size_t line) const { return is_outlier_[line]; }

  // Shows every line that the host would, but for the `routine` ones, which may be none. It comes
  // first. Taking such a line later is charged as usual, so that allowances reach no further.
  // `reserved` bytes are kept back for notes.
  void require_all_but(std::vector<bool> routine, size_t reserved = 0);
  const std::vector<bool>& routine() const { return routine_; }
  size_t bytes_left() const { return bytes_left_; }

  // Sets what the next lines may cost together, with their headings and the marks around them.
  void allow(size_t tokens) { tokens_left_ = tokens; }

  // False if the line and its headings do not fit.
  bool take(size_t line, Shown how) { return take(line, how, false); }
  // Stops at the first line that does not fit.
  void take(text::LineRange lines, Shown how);
  // Takes a line whatever is allowed.
  void protect(size_t line) { take(line, Shown::kAsEvidence, true); }
  // Takes the lines that hold a term of the query which at most `most` lines hold.
  void take_matches(size_t most);
  // Takes, of the lines that are `wanted`, those that have few like them and one of each other
  // group. The rarest go first.
  void take_rare_lines(const std::function<bool(size_t line)>& wanted);
  // Shows the lines for which a gap's mark would save too little. It comes last.
  void close_short_gaps();

 private:
  bool take(size_t line, Shown how, bool at_any_cost);

  const TemplatedLog& log_;
  const Request& request_;
  Headings headings_;
  std::vector<uint32_t> outliers_;
  std::vector<bool> is_outlier_;
  std::vector<Shown> shown_;
  std::vector<bool> is_required_;
  std::vector<bool> routine_;
  size_t tokens_left_ = 0;
  size_t bytes_left_;
};

// The chosen lines without the log's prefix, and between them gaps that say what they hold: how
// many of their lines are alike, and how many report errors or warnings or have unusual numbers.
// A block that is shown is followed by the number and the places of its hidden repeats.
Draft draft_of(LineSelection& selection, std::span<const DiagnosticBlock> blocks = {});

// The view of a log. Unless the user asked for less, it has every line that the host would show and
// that is not routine. Beyond those it takes totals, both ends, diagnostics, outliers, query
// matches and the rarest lines, each within an allowance.
Draft fold_log(const Document& document, const Request& request);

}  // namespace ctxfold::fold
