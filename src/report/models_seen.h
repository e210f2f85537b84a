#pragma once

#include <string>

#include "ctxfold/figures.h"

namespace ctxfold::report {

// What ctxfold does and does not do with this model in this host, in full sentences.
std::string what_ctxfold_does(const SeenModel& seen);

}  // namespace ctxfold::report
