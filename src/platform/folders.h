// Where the user's files are.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::platform {

// Empty for a variable that is unset or blank.
std::optional<std::string> environment(const char* name);

std::filesystem::path home_folder();
std::filesystem::path config_folder();  // XDG_CONFIG_HOME
std::filesystem::path state_folder();   // XDG_STATE_HOME

// An absolute path; "~/" is the home folder.
std::filesystem::path resolve_path(std::string_view path, const std::filesystem::path& base);

// Whether `path` is `folder` or lies below it, once the symbolic links of both are followed.
bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace ctxfold::platform
