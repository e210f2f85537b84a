#include "engine/arrival/protection.h"

#include <algorithm>

#include "calls/paths.h"
#include "fold/log/line_kind.h"
#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

// Stands for any number of files: a glob, or the placeholder of find and xargs.
bool is_pattern(std::string_view path) {
  return path.find_first_of("*?{") != std::string_view::npos;
}

}  // namespace

ReadProtection protection_of(const calls::Call& call) {
  if (call.action != calls::Action::kShell) return ReadProtection::kNone;
  const auto all = [&](bool (*is)(std::string_view)) {
    return std::ranges::all_of(call.reads, is, &calls::FileRead::path);
  };
  const auto any = [&](bool (*is)(std::string_view)) {
    return std::ranges::any_of(call.reads, is, &calls::FileRead::path);
  };
  if (all(calls::is_lockfile)) return ReadProtection::kNone;
  if (all(calls::is_data_file))
    return call.prints_more ? ReadProtection::kNone : ReadProtection::kUnlessData;
  // Beside other output or other files, a verdict of "data" may not be about this file.
  const bool alone = !call.prints_more && call.reads.size() == 1 && !any(is_pattern);
  return alone && !any(calls::is_source_file) && !any(calls::is_instruction_file)
             ? ReadProtection::kUnlessData
             : ReadProtection::kAlways;
}

bool runs_retrieval(const calls::Call& call) {
  return text::contains(call.command, "ctxfold retrieve ");
}

bool is_short_error(std::string_view text, bool failed) {
  constexpr size_t kShortBytes = 8000;
  if (text.size() > kShortBytes || failed) return text.size() <= kShortBytes;
  // A pipe hides the exit status, but not the runner's own verdict or a stack trace.
  constexpr size_t kLastLines = 12;
  const text::Lines lines(text);
  for (size_t i = lines.size() - std::min(lines.size(), kLastLines); i < lines.size(); ++i) {
    const fold::LineTraits traits = fold::classify_line(lines[i]);
    const bool fails =
        traits.kind == fold::LineKind::kTotal && traits.severity >= fold::Severity::kTrouble;
    if (fails || traits.kind == fold::LineKind::kFrame) return true;
  }
  return false;
}

}  // namespace ctxfold::engine
