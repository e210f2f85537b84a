#include "fold/log/steps.h"

namespace ctxfold::fold {

std::vector<text::LineRange> find_failed_steps(const TemplatedLog& log) {
  std::vector<text::LineRange> steps;
  size_t header = 0;
  for (size_t line = 0; line < log.size(); ++line) {
    if (log.kind(line) == LineKind::kRule && starts_step(log[line])) header = line;
    if (log.traits(line).severity != Severity::kError || !log[line].starts_with("##[error]"))
      continue;
    if (steps.empty() || steps.back().begin != header) steps.push_back({header, header});
    steps.back().end = line + 1;
  }
  return steps;
}

}  // namespace ctxfold::fold
