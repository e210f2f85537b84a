#pragma once

#include <memory>
#include <string>

#include "ctxfold/ctxfold.h"
#include "replay/replay.h"

namespace ctxfold::replay {

// An engine with the user's policy for `directory`, which writes no file.
std::unique_ptr<Engine> trial_engine(const Settings& settings, const std::string& directory);

// Whether a file that a recording names is one in which OpenCode saved an output, and still there.
// No other is read: a recording may come from anyone.
bool is_saved_output(const std::string& file);

}  // namespace ctxfold::replay
