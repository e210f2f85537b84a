// A project's file comes with a repository that anyone may have written.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "config/options.h"

namespace ctxfold::config {

// Gives `user` those values of `asked` that ask for less, and returns the keys of the others.
// `asked` is `user` with the project's file applied. An option that is not named here is ignored.
std::vector<std::string_view> narrow_to_project(Options& user, const Options& asked,
                                                const std::filesystem::path& worktree);

}  // namespace ctxfold::config
