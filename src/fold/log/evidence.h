#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fold/log/templates.h"
#include "fold/request.h"

namespace ctxfold::fold {

enum class Shown : uint8_t { kNo, kAsSample, kAsEvidence };

// Longer lines are clipped.
constexpr size_t widest_line(Shown shown) { return shown == Shown::kAsEvidence ? 1600 : 320; }

struct LogSelection {
  std::vector<Shown> shown;
  std::vector<size_t> protected_lines;
  std::string trace;
};

// Chooses the lines of a log to show: totals and both ends, diagnostics by rank, query matches,
// then a sample of the rest.
LogSelection select_evidence(const TemplatedLog& log, const Request& request);

}  // namespace ctxfold::fold
