#pragma once

#include <vector>

#include "fold/log/templates.h"

namespace ctxfold::fold {

// Marks the frames of long stack traces that say little: those of runtimes and frameworks, and the
// later ones of any one package. The frames nearest to where it was thrown are never marked.
std::vector<bool> find_framework_frames(const TemplatedLog& log);

}  // namespace ctxfold::fold
