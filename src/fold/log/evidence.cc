
#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "fold/log/blocks.h"
#include "fold/log/routine.h"
#include "fold/log/selection.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// Allowances in tokens, at balanced strength.
struct Allowances {
  size_t ending, errors, trouble, outliers, matches, rare_lines;
};
// A failed run is read for its errors, and any other log for what stands out or was asked about.
constexpr Allowances kAfterFailure{.ending = 2'200,
                                   .errors = 7'000,
                                   .trouble = 2'600,
                                   .outliers = 100,
                                   .matches = 200,
                                   .rare_lines = 800};
constexpr Allowances kAfterSuccess{.ending = 550,
                                   .errors = 2'500,
                                   .trouble = 1'000,
                                   .outliers = 600,
                                   .matches = 2'500,
                                   .rare_lines = 1'200};
constexpr size_t kEachEndTokens = 300;
constexpr size_t kElsewhereTokens = 1'200;  // errors in steps that did not fail
constexpr size_t kWarningTokens = 200;

constexpr size_t kEndingLines = 110;
constexpr size_t kLastWords = 3;  // lines

class EvidenceSelector {
 public:
  EvidenceSelector(const Document& document, const Request& request)
      : log_(document),
        request_(request),
        blocks_(find_diagnostic_blocks(log_)),
        selection_(log_, request, blocks_),
        run_(selection_, blocks_, request),
        routine_(find_routine(selection_, blocks_, run_, request)) {}

  Draft select() && {
    constexpr size_t kBytesOfAPlace = 24;
    const Allowances& tokens = run_.failed ? kAfterFailure : kAfterSuccess;
    take_totals();
    if (!request_.asked_for_less && !request_.settings.max_log_lines)
      selection_.require_all_but(std::move(routine_.lines), kBytesOfAPlace * routine_.repeats);
    take_both_ends();
    // In a small view, most of the room is left to the errors. Those of a run have known forms.
    if (request_.cut_costs_a_turn && request_.purpose == calls::Purpose::kRun)
      take_diagnostics(Severity::kError, true, tokens.errors);
    take_endings(std::min(tokens.ending, request_.room() / 12));
    take_diagnostics(Severity::kError, true, tokens.errors);
    take_diagnostics(Severity::kTrouble, true, tokens.trouble);
    take_diagnostics(Severity::kError, false, kElsewhereTokens);
    take_diagnostics(Severity::kWarning, true,
                     run_.is_for_warnings ? kAfterSuccess.errors : kWarningTokens);
    allow(tokens.outliers);
    for (const uint32_t line : selection_.outliers()) {
      if (run_.is_in_focus(line) && !routine_.adds_nothing[line])
        selection_.take(line, Shown::kAsSample);
    }
    allow(tokens.matches);
    selection_.take_matches(most_matches());
    allow(tokens.rare_lines);
    selection_.take_rare_lines(
        [&](size_t line) { return run_.is_in_focus(line) && may_tell(line); });
    Draft draft = draft_of(selection_, blocks_);
    draft.trace = text::concat("templates=", log_.template_count(), " blocks=", blocks_.size(),
                               " failedSteps=", run_.has_steps ? run_.focus.size() : 0);
    return draft;
  }

 private:
  void allow(size_t tokens) { selection_.allow(request_.scaled(tokens)); }

  bool may_tell(size_t line) const {
    return !log_.is_routine(line) && !routine_.adds_nothing[line] &&
           log_.kind(line) != LineKind::kScript;
  }

  // A service's log is read for the entries that were asked about, and a run for its outcome.
  size_t most_matches() const {
    constexpr size_t kMostInARun = 20;
    const bool is_run = run_.failed || request_.purpose == calls::Purpose::kRun;
    return is_run ? kMostInARun : std::max(kMostInARun, log_.size() / 4);
  }

  void take_totals() {
    // In a small view, the counts of each suite would leave no room for the failures.
    const size_t most = request_.cut_costs_a_turn ? 3 : 12;
    size_t passing = 0;
    size_t failing = 0;
    std::string_view later;
    for (size_t line = log_.size(); line-- > 0;) {
      if (log_.kind(line) != LineKind::kTotal || !run_.is_in_focus(line)) continue;
      if (std::exchange(later, log_[line]) == log_[line]) continue;
      const bool fails = log_.severity(line) >= Severity::kTrouble;
      if ((fails ? failing : passing)++ < most) selection_.protect(line);
    }
  }

  void take_both_ends() {
    constexpr size_t kJobHeaderLines = 80;
    allow(kEachEndTokens);
    for (size_t line = 0; line < std::min(kJobHeaderLines, log_.size()); ++line) {
      const bool is_first =
          line < (run_.has_steps ? 1 : kLastWords) && !routine_.adds_nothing[line];
      if (is_first || log_[line].starts_with("Complete job name: "))
        selection_.take(line, Shown::kAsSample);
    }
    allow(kEachEndTokens);
    for (size_t line = log_.size(), taken = 0; line-- > 0 && taken < kLastWords;) {
      if (log_.is_blank(line)) continue;
      if (taken++ == 0) selection_.protect(line);
      if (!routine_.adds_nothing[line]) selection_.take(line, Shown::kAsSample);
    }
  }

  // The first step to fail is the likeliest cause, so it gets the most.
  void take_endings(size_t tokens) {
    constexpr size_t kMostSteps = 6;
    const size_t steps = run_.focus.size();
    for (size_t i = 0; i < steps; ++i) {
      if (i >= kMostSteps && i + 1 < steps) continue;
      allow(i == 0 ? tokens : tokens / std::clamp<size_t>(steps - 1, 2, kMostSteps - 1));
      take_ending(run_.focus[i]);
    }
  }

  // The last words of a failed command are evidence whatever they say.
  void take_ending(text::LineRange step) {
    constexpr size_t kMostOfVeryMany = 10;
    size_t lines_left = request_.scaled(run_.failed ? kEndingLines : 2 * kLastWords);
    // A short step may only check what the one before it did.
    const size_t reach = std::clamp(step.size(), kEndingLines / 2, 4 * kEndingLines);
    size_t common = 0;
    for (size_t line = step.end; line-- > step.end - std::min(step.end, reach) && lines_left > 0;) {
      const bool is_last =
          run_.failed && step.end - line <= 2 * kLastWords && log_.is_routine(line);
      if (log_.is_blank(line) || (!is_last && !may_tell(line))) continue;
      if (log_.group_size(line) > kEndingLines && common++ >= kMostOfVeryMany) continue;
      if (selection_.take(line, run_.failed ? Shown::kAsEvidence : Shown::kAsSample)) --lines_left;
    }
    // With room to spare, the script of a failed step shows what it was checking.
    for (size_t line = step.begin; line < std::min(step.end, step.begin + kEndingLines); ++line) {
      if (run_.has_steps && log_.kind(line) == LineKind::kScript)
        selection_.take(line, Shown::kAsSample);
    }
  }

  // The first of each kind go before the others, and of those the rarer kinds.
  std::vector<DiagnosticBlock> rank_blocks(Severity severity, bool focused) const {
    constexpr size_t kMostRanked = 800;
    std::vector<std::pair<size_t, const DiagnosticBlock*>> ranks;
    std::vector<bool> seen(log_.template_count());
    for (const DiagnosticBlock& block : blocks_) {
      const size_t line = block.headline;
      if (block.severity != severity || run_.is_in_focus(line) != focused ||
          routine_.adds_nothing[line])
        continue;
      const bool is_first = !seen[log_.group_of(line)];
      seen[log_.group_of(line)] = true;
      if (is_first || severity != Severity::kWarning || run_.is_for_warnings)
        ranks.emplace_back(is_first ? 0 : log_.group_size(line), &block);
    }
    std::ranges::sort(ranks);
    std::vector<DiagnosticBlock> ranked;
    for (size_t i = 0; i < std::min(ranks.size(), kMostRanked); ++i)
      ranked.push_back(*ranks[i].second);
    return ranked;
  }

  // Each distinct failure gets its name, place and compared values before any gets its
  // surroundings.
  void take_diagnostics(Severity severity, bool focused, size_t tokens) {
    constexpr size_t kMostCauseLines = 12;
    constexpr size_t kLongestBlock = 160;  // lines
    constexpr size_t kMostContexts = 6;
    allow(tokens);
    std::vector<DiagnosticBlock> blocks = rank_blocks(severity, focused);
    // Even where the host's own lines leave no room.
    if (severity == Severity::kError && focused && !blocks.empty() && !request_.cut_costs_a_turn) {
      selection_.protect(blocks.front().headline);
      selection_.protect(blocks.back().headline);
    }
    for (const DiagnosticBlock& block : blocks) {
      if (!selection_.take(block.headline, Shown::kAsEvidence)) continue;
      take_both_ends_of(block, kMostCauseLines,
                        [&](size_t line) { return log_.severity(line) >= Severity::kTrouble; });
      selection_.take(place_of(log_, block).line, Shown::kAsEvidence);
      take_both_ends_of(block, kMostCauseLines, [&](size_t line) {
        return role_in(log_, block, line) == BlockRole::kCause;
      });
    }
    std::erase_if(blocks, [&](const auto& block) { return !selection_.has(block.headline); });
    for (const DiagnosticBlock& block : blocks)
      take_both_ends_of(block, kLongestBlock, [](size_t) { return true; });
    // Away from the project that is being run, frameworks' frames may be all that there is.
    size_t traces_left = request_.purpose == calls::Purpose::kRun ? 0 : 3;
    for (size_t i = 0; i < blocks.size() && severity != Severity::kWarning; ++i) {
      if (i < kMostContexts) take_context(blocks[i].lines);
      if (traces_left == 0 || blocks[i].lines.size() > kLongestBlock ||
          !has_frames(blocks[i].lines))
        continue;
      selection_.take(blocks[i].lines, Shown::kAsEvidence);
      --traces_left;
    }
  }

  bool has_frames(text::LineRange lines) const {
    return std::ranges::any_of(std::views::iota(lines.begin, lines.end),
                               [&](size_t line) { return log_.kind(line) == LineKind::kFrame; });
  }

  // Of a block's lines that are `wanted`. The end counts too: in a chain of exceptions, the last is
  // the root cause.
  template <typename Wanted>
  void take_both_ends_of(const DiagnosticBlock& block, size_t most, Wanted wanted) {
    std::vector<size_t> lines;
    for (size_t line = block.lines.begin; line < block.lines.end; ++line) {
      if (!routine_.adds_nothing[line] && wanted(line)) lines.push_back(line);
    }
    for (size_t i = 0; i < lines.size(); ++i) {
      if (i < most / 2 || i + most / 2 >= lines.size())
        selection_.take(lines[i], Shown::kAsEvidence);
    }
  }

  void take_context(text::LineRange block) {
    constexpr size_t kLinesBefore = 3;
    constexpr size_t kLinesAfter = 6;
    for (size_t line = block.begin; line-- > block.begin - std::min(block.begin, kLinesBefore);) {
      if (!may_tell(line) || !selection_.take(line, Shown::kAsSample)) break;
    }
    for (size_t line = block.end; line < std::min(log_.size(), block.end + kLinesAfter); ++line) {
      if (!may_tell(line) || !selection_.take(line, Shown::kAsSample)) break;
    }
  }

  TemplatedLog log_;
  const Request& request_;
  std::vector<DiagnosticBlock> blocks_;
  LineSelection selection_;
  RunOutcome run_;
  Routine routine_;
};

}  // namespace

Draft fold_log(const Document& document, const Request& request) {
  return EvidenceSelector(document, request).select();
}

}  // namespace ctxfold::fold
