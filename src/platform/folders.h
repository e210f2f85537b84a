// Where the user's files are. Paths are UTF-8 on every system: make a string of one with string().
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::platform {

// Empty for a variable that is unset or blank.
std::optional<std::string> environment(const char* name);

std::filesystem::path home_folder();
std::filesystem::path config_folder();  // XDG_CONFIG_HOME, or ~/.config
std::filesystem::path state_folder();   // XDG_STATE_HOME, or ~/.local/state

// An absolute path; "~/" is the home folder.
std::filesystem::path resolve_path(std::string_view path, const std::filesystem::path& base);

// The path with the links of its existing part followed. Empty if that cannot be done.
std::filesystem::path real_path(const std::filesystem::path& path);

// Whether `path` is `folder` or lies below it, once the links of both are followed.
bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace ctxfold::platform
