#pragma once

#include "hosts/recording.h"

namespace ctxfold::hosts::claude_code {

extern const Host kHost;
extern const Recordings kRecordings;

std::filesystem::path home();
std::vector<std::filesystem::path> project_folders();  // with transcripts and saved outputs

}  // namespace ctxfold::hosts::claude_code
