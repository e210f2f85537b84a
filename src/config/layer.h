#pragma once

#include <boost/json/value.hpp>
#include <filesystem>

#include "config/options.h"

namespace ctxfold::config {

// Lays one source's options over `options`. Its rules go before the ones already there; any other
// list replaces the earlier one. Throws Error for an unknown key or a value that is not allowed.
void apply_layer(const boost::json::value& layer, const std::filesystem::path& worktree,
                 Options& options);

}  // namespace ctxfold::config
