#include "engine/protection.h"

#include <algorithm>

#include "fold/log/line_kind.h"
#include "history/paths.h"
#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

// Stands for any number of files: a glob, or the placeholder of find and xargs.
bool is_pattern(std::string_view path) {
  return path.find_first_of("*?{") != std::string_view::npos;
}

}  // namespace

ReadProtection protection_of(const history::Call& call) {
  if (call.action != history::Action::kShell) return ReadProtection::kNone;
  const auto all = [&](bool (*is)(std::string_view)) {
    return std::ranges::all_of(call.reads, is, &history::FileRead::path);
  };
  const auto any = [&](bool (*is)(std::string_view)) {
    return std::ranges::any_of(call.reads, is, &history::FileRead::path);
  };
  if (all(history::is_lockfile)) return ReadProtection::kNone;
  if (all(history::is_data_file))
    return call.prints_more ? ReadProtection::kNone : ReadProtection::kUnlessData;
  // Beside other output or other files, a verdict of "data" may not be about this file.
  const bool alone = !call.prints_more && call.reads.size() == 1 && !any(is_pattern);
  return alone && !any(history::is_source_file) && !any(history::is_instruction_file)
             ? ReadProtection::kUnlessData
             : ReadProtection::kAlways;
}

bool runs_retrieval(const history::Call& call) {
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
