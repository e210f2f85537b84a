#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "config/options.h"
#include "ctxfold/ctxfold.h"

namespace ctxfold::engine {

struct SavedOutput {
  std::string text;
  std::string_view refusal;  // "source_denied" or "too_large"; empty if the file was read
};

// Reads a whole output from the files in which its host saved it. The tool must be trusted, and
// each file a regular one inside an allowed root, also when links are followed or swapped
// meanwhile.
SavedOutput read_saved_output(const ToolOutput& output, const std::filesystem::path& worktree,
                              const config::Options& options);

}  // namespace ctxfold::engine
