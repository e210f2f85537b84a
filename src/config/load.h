#pragma once

#include "config/options.h"
#include "ctxfold/ctxfold.h"

namespace ctxfold::config {

// The defaults, overlaid in turn by the user's file, the project's file, the environment and
// `setup.options`. Throws an Error that names the source, the key and the allowed values.
Options load_options(const Setup& setup);

}  // namespace ctxfold::config
