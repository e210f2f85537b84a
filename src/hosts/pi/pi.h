#pragma once

#include "hosts/recording.h"

namespace ctxfold::hosts::pi {

extern const Host kHost;
extern const Recordings kRecordings;

std::filesystem::path home();

}  // namespace ctxfold::hosts::pi
