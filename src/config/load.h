#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "text/json.h"

namespace ctxfold::config {

// The defaults, overlaid in turn by the user's file, the project's file, the environment and
// `setup.options`. Throws an Error that names the source, the key and the allowed values.
Options load_options(const Setup& setup);

// Lays one source's options over `options`. Its rules go before the ones already there; any other
// list replaces the earlier one. Throws Error for an unknown key or a value that is not allowed.
// `ignored` is given for a project's file, and gets the keys that such a file may not set so.
void apply_layer(const text::Json& layer, const std::filesystem::path& worktree, Options& options,
                 std::vector<std::string>* ignored);

// All but the size of the tool definitions, which is not the configuration's to know.
Description describe(const Options& options);

}  // namespace ctxfold::config
