#pragma once

#include <string>

#include "fold/code/language.h"
#include "text/lines.h"

namespace ctxfold::fold {

// Source with the bodies of its functions blanked, line for line, so that a parser finds the same
// declarations in a fraction of the time. It goes by indentation, and a body in doubt stays.
std::string without_bodies(const text::Lines& lines, Language language);

}  // namespace ctxfold::fold
