#pragma once

#include "config/options.h"
#include "ctxfold/ctxfold.h"

namespace ctxfold::config {

// All but the size of the tool definitions, which is not the configuration's to know.
Description describe(const Options& options);

}  // namespace ctxfold::config
