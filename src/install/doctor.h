#pragma once

#include <string>
#include <vector>

#include "ctxfold/ctxfold.h"

namespace ctxfold::install {

struct Finding {
  enum class Level { kOk, kNote, kWarning, kFailure };
  Level level;
  std::string subject;
  std::string text;
};

// Checks the engine, configuration, store and hosts as seen from the current folder. It creates
// no store and changes no configuration.
std::vector<Finding> examine(const Setup& setup);

}  // namespace ctxfold::install
