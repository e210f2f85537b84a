#include "fold/log/routine.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <ranges>
#include <utility>

#include "fold/gate.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using calls::Purpose;

constexpr size_t kMany = 8;
constexpr size_t kVeryMany = 200;

class RoutineFinder {
 public:
  RoutineFinder(const LineSelection& selection, std::span<DiagnosticBlock> blocks,
                const RunOutcome& run, Purpose purpose)
      : log_(selection.log()),
        blocks_(blocks),
        run_(run),
        purpose_(purpose),
        is_for_look_(purpose_ == Purpose::kLog || log_.prefix().has_timestamps() || run.has_steps),
        found_{.lines = std::vector<bool>(log_.size()),
               .adds_nothing = find_framework_frames(log_, blocks)},
        group_uses_(log_.template_count()) {
    // Where many lines have unusual numbers, a gap counts the less unusual.
    constexpr size_t kMostOutliers = 24;
    for (const size_t line : selection.outliers() | std::views::take(kMostOutliers))
      oddest_.insert(line);
  }

  // The host's lines go first, since a cause is given there if it can be.
  Routine find(std::span<const text::LineRange> host_lines) && {
    for (const DiagnosticBlock& block : blocks_) {
      if (overlaps(host_lines, block.lines) && was_given(block))
        cause_of(block).repeated_bytes += log_.document().lines().slice(block.lines).size();
    }
    for (auto& entry : causes_) entry.second.is_given = false;
    for (const text::LineRange lines : host_lines) {
      size_t line = lines.begin;
      for (DiagnosticBlock& block : blocks_) {
        if (block.lines.end <= lines.begin || block.lines.begin >= lines.end) continue;
        read_plain_lines({line, block.lines.begin});
        read_block(block,
                   {std::max(line, block.lines.begin), std::min(block.lines.end, lines.end)});
        line = block.lines.end;
      }
      read_plain_lines({line, lines.end});
    }
    for (DiagnosticBlock& block : blocks_) {
      if (overlaps(host_lines, block.lines) || !was_given(block)) continue;
      block.is_repeat = !is_common_warning(block);
      for (size_t line = block.lines.begin; line < block.lines.end; ++line)
        found_.adds_nothing[line] = true;
    }
    return std::move(found_);
  }

 private:
  bool was_said(size_t line) { return !said_.insert(text::quick_hash(log_.message(line))).second; }

  struct Cause {
    size_t repeated_bytes = 0;  // among the host's lines
    bool is_given = false;
  };

  // A step that failed does not leave its cause to one that did not.
  Cause& cause_of(const DiagnosticBlock& block) {
    return causes_[block.cause + (run_.is_in_focus(block.headline) ? 1 : 0)];
  }
  bool was_given(const DiagnosticBlock& block) {
    return std::exchange(cause_of(block).is_given, true);
  }

  bool is_common_warning(const DiagnosticBlock& block) const {
    const size_t many = run_.is_for_warnings ? kVeryMany : kMany;
    return block.severity == Severity::kWarning && !run_.warnings_fail &&
           log_.group_size(block.headline) >= many;
  }

  // Whether earlier blocks stand for this one. Warnings are alike by their kind. So are the errors
  // of a service, whose numbers are ids, once many have been shown.
  bool is_copy(DiagnosticBlock& block) {
    constexpr size_t kMostEntries = 40;
    uint32_t& of_its_kind = group_uses_[log_.group_of(block.headline)];
    if (is_common_warning(block)) return of_its_kind++ > 0;
    // A few repeats read better as they are, and their source may tell what their message does
    // not. Of a failure elsewhere, the agent may not find that source at the places listed.
    const size_t few_bytes = run_.failed && purpose_ != Purpose::kRun ? 16'000 : 200;
    block.is_repeat = was_given(block) && cause_of(block).repeated_bytes > few_bytes;
    found_.repeats += block.is_repeat ? 1 : 0;
    const bool is_entry = block.lines.size() == 1 && log_.traits(block.headline).is_entry &&
                          !run_.failed && purpose_ != Purpose::kRun;
    return block.is_repeat ||
           (is_entry && ++entries_[log_.template_of(block.headline)] > kMostEntries);
  }

  void read_block(DiagnosticBlock& block, text::LineRange shown) {
    const bool matters = run_.matters(block);
    // Half a block gives no cause.
    const bool is_copied = matters && shown == block.lines && is_copy(block);
    const size_t place =
        matters && !is_copied && shown.size() > 1 ? place_of(log_, block).line : block.headline;
    const auto adds_nothing = [&](size_t line) {
      if (!matters || block.is_repeat || log_.is_blank(line)) return true;
      const bool tells = role_in(log_, block, line) == BlockRole::kCause;
      if (!is_copied) return !tells && line != block.headline && was_said(line) && line != place;
      // What is merely indented under a warning may be anything.
      return !tells || line == block.headline || log_.kind(line) == LineKind::kDetail ||
             is_usual(line);
    };
    for (size_t line = shown.begin; line < shown.end; ++line) {
      found_.lines[line] = found_.adds_nothing[line] || adds_nothing(line);
      found_.adds_nothing[line] = found_.lines[line];
    }
  }

  void read_plain_lines(text::LineRange lines) {
    for (size_t line = lines.begin; line < lines.end; ++line)
      found_.lines[line] = found_.adds_nothing[line] || is_usual(line);
  }

  bool is_usual(size_t line) {
    const LineKind kind = log_.kind(line);
    if (kind == LineKind::kBlank || kind == LineKind::kScript || !run_.is_in_focus(line))
      return true;
    if (kind == LineKind::kResult || oddest_.contains(line)) return false;
    const bool is_common = log_.group_size(line) >= kMany;
    if (kind == LineKind::kPass && !is_common &&
        text::contains_any(text::lowercase(log_[line]), {"skip", "ignored", "xfail", "○", "↓"}))
      return false;
    if (log_.is_routine(line)) return run_.has_many_steps;
    if (is_common && run_.has_many_steps && names_file_of_tests(line)) return true;
    found_.adds_nothing[line] = is_common && was_said(line);
    if (found_.adds_nothing[line]) return true;
    return is_common && kind != LineKind::kTotal && tells_of_routine(line) &&
           group_uses_[log_.group_of(line)]++ > 0;
  }

  // A view still shows it above any line of that file.
  bool names_file_of_tests(size_t line) const {
    return line + 1 < log_.size() && log_.kind(line + 1) == LineKind::kPass &&
           log_.message(line).ends_with(':') && !text::contains(log_.message(line), " ");
  }

  // Of a line that has many like it.
  bool tells_of_routine(size_t line) const {
    if (is_for_look_) return true;
    // A script may well log its answers, each about another name.
    const bool is_script =
        purpose_ == Purpose::kUnknownCommand || purpose_ == Purpose::kUnknownTool;
    if (is_script && !run_.failed && log_.is_in_family(line)) return false;
    const bool is_very_common = log_.group_size(line) >= kVeryMany;
    // A run of a few tests is made for what they print.
    if (purpose_ == Purpose::kRun && run_.has_tests && !run_.has_many_steps && !is_very_common)
      return false;
    if (log_.traits(line).is_entry) return !is_script || is_sentence(log_[line]);
    // So an unknown runner lists the tests that passed.
    if (run_.failed && is_very_common && log_.is_in_family(line))
      return std::ranges::none_of(log_[line], text::is_digit);
    return purpose_ == Purpose::kUnstated && !log_.is_in_family(line) && is_sentence(log_[line]);
  }

  const TemplatedLog& log_;
  std::span<DiagnosticBlock> blocks_;
  const RunOutcome& run_;
  Purpose purpose_;
  bool is_for_look_;  // a log that was kept, which is read for what stands out
  boost::unordered_flat_set<size_t> oddest_;
  Routine found_;
  std::vector<uint32_t> group_uses_;
  boost::unordered_flat_map<uint64_t, Cause> causes_;
  boost::unordered_flat_map<uint32_t, size_t> entries_;  // by template
  boost::unordered_flat_set<uint64_t> said_;
};

}  // namespace

RunOutcome::RunOutcome(const LineSelection& selection, std::span<const DiagnosticBlock> blocks,
                       const Request& request)
    : focus(selection.headings().failed_steps()),
      has_steps(!focus.empty()),
      failed(request.failed || has_steps) {
  constexpr size_t kClosingLines = 6;
  const TemplatedLog& log = selection.log();
  if (!has_steps) focus.push_back({0, log.size()});
  size_t steps = 0;
  for (size_t line = 0; line < log.size(); ++line) {
    const LineKind kind = log.kind(line);
    steps += log.is_routine(line) ? 1 : 0;
    has_tests = has_tests || kind == LineKind::kPass || kind == LineKind::kTotal;
    // A pipe or a wrapper may have hidden the exit status.
    failed = failed || (kind == LineKind::kTotal && log.severity(line) >= Severity::kTrouble);
  }
  has_many_steps = steps >= kMany;
  // A run that fails without an error was told to fail on warnings.
  warnings_fail =
      failed && !has_steps && std::ranges::none_of(blocks, [&](const auto& block) {
        return block.severity >= Severity::kTrouble && block.headline + kClosingLines < log.size();
      });
  is_for_warnings = warnings_fail ||
                    (request.purpose == Purpose::kRun && !has_many_steps &&
                     std::ranges::count(blocks, Severity::kError, &DiagnosticBlock::severity) == 0);
}

bool RunOutcome::is_in_focus(size_t line) const {
  const auto step = std::ranges::upper_bound(focus, line, {}, &text::LineRange::end);
  return step != focus.end() && step->begin <= line;
}

Routine find_routine(const LineSelection& selection, std::span<DiagnosticBlock> blocks,
                     const RunOutcome& run, const Request& request) {
  return RoutineFinder(selection, blocks, run, request.purpose)
      .find(host_lines_in(selection.log().document(), request));
}

}  // namespace ctxfold::fold
