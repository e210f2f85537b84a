#pragma once

#include <cstdint>
#include <vector>

#include "fold/log/templates.h"

namespace ctxfold::fold {

// The lines with a number that is unusual at its place in their group, the oddest first.
std::vector<uint32_t> find_outlying_lines(const TemplatedLog& log);

}  // namespace ctxfold::fold
