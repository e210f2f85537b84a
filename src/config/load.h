#pragma once

#include <boost/json/value.hpp>
#include <filesystem>
#include <optional>

#include "config/options.h"
#include "ctxfold/ctxfold.h"

namespace ctxfold::config {

// The defaults, overlaid in turn by the user's file, the project's file, the environment and
// `setup.options`. Throws an Error that names the source, the key and the allowed values.
Options load_options(const Setup& setup);

std::filesystem::path user_config_file();
std::filesystem::path project_config_file(const std::filesystem::path& worktree);

// JSON as people write it, with comments, trailing commas or a BOM. Empty if there is no such file.
std::optional<boost::json::value> read_json_file(const std::filesystem::path& file);

}  // namespace ctxfold::config
