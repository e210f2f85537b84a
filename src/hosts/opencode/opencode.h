#pragma once

#include "hosts/recording.h"

namespace ctxfold::hosts::opencode {

extern const Host kV1, kV2;
extern const Recordings kRecordings;
extern const install::Recipe kRecipe;

std::filesystem::path data_folder();

// What `opencode export` (v1) and `opencode session export` (v2) print.
Recording read_v1(const Json& exported);
Recording read_v2(const Json& exported);

}  // namespace ctxfold::hosts::opencode
