#include "fold/log/steps.h"

#include <algorithm>
#include <string_view>

namespace ctxfold::fold {
namespace {

// A step's own report is among its last lines. An earlier one may be about a process within it.
constexpr size_t kMostLinesAfterReport = 6;

ExitReport report_at(const TemplatedLog& log, size_t line) {
  // The report may quote a command that is longer than what a template is judged by.
  constexpr size_t kLongLine = 400;
  if (log.kind(line) == LineKind::kScript) return ExitReport::kNone;
  if (log.document()[line].size() > kLongLine) return exit_report_of(log[line]);
  return log.traits(line).exit;
}

}  // namespace

bool starts_step(const TemplatedLog& log, size_t line) {
  if (log.kind(line) == LineKind::kScript) return false;
  const std::string_view text = log[line];
  if (text.starts_with('#') && (starts_script(text) || text.starts_with("##[section]Starting")))
    return true;
  if (text.starts_with('$') && text.starts_with("$ ") && !log.has_scripts()) return true;
  if (line == 0 || !log.prefix().has_timestamps()) return false;
  const std::string_view label = log.prefix().label_in(log.document()[line]);
  const std::string_view before = log.prefix().label_in(log.document()[line - 1]);
  return !label.empty() && !before.empty() && label != before;
}

std::vector<text::LineRange> find_failed_steps(const TemplatedLog& log) {
  std::vector<text::LineRange> steps;
  size_t begin = 0;
  size_t flagged_end = 0;   // after the step's last line that the service itself calls an error
  size_t reported_end = 0;  // after its last exit status, if that is a failure
  size_t failures = 0;
  bool found_cause = false;
  const auto end_step = [&](size_t end) {
    // The job's closing verdict repeats an earlier step's, and says nothing about the last step.
    if (end == log.size() && found_cause && failures == 1) reported_end = 0;
    found_cause = found_cause || flagged_end > begin ||
                  (reported_end > begin && end - reported_end <= kMostLinesAfterReport);
    if (const size_t last = std::max(flagged_end, reported_end); last > begin)
      steps.push_back({begin, last});
    begin = end;
    failures = 0;
  };
  for (size_t line = 0; line < log.size(); ++line) {
    if (line > 0 && starts_step(log, line)) end_step(line);
    if (log.severity(line) == Severity::kError && log[line].starts_with("##[error]"))
      flagged_end = line + 1;
    if (const ExitReport report = report_at(log, line); report != ExitReport::kNone) {
      reported_end = report == ExitReport::kFailure ? line + 1 : 0;
      failures += report == ExitReport::kFailure ? 1 : 0;
    }
  }
  if (begin > 0 || flagged_end > 0) end_step(log.size());
  return steps;
}

}  // namespace ctxfold::fold
