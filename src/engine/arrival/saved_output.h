#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "config/options.h"

namespace ctxfold::engine {

struct SavedOutput {
  std::string text;
  std::string_view refusal;  // "source_denied" or "too_large"; empty if the file was read
};

// Reads the file in which a host saved a whole output. The tool must be trusted, and the file a
// regular one inside an allowed root, also when links are followed or swapped meanwhile.
SavedOutput read_saved_output(const std::filesystem::path& file, std::string_view tool,
                              const config::Options& options);

}  // namespace ctxfold::engine
