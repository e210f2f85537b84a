#pragma once

#include "hosts/recording.h"

namespace ctxfold::hosts::pi {

extern const Host kHost;
extern const Recordings kRecordings;
extern const install::Recipe kRecipe;

std::filesystem::path home();

}  // namespace ctxfold::hosts::pi
