#include "engine/arrival/short_error.h"

#include <algorithm>

#include "fold/log/line_kind.h"
#include "text/lines.h"

namespace ctxfold::engine {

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
