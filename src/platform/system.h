// What the portable files of this folder need from posix/ and windows/.
#pragma once

#include <filesystem>
#include <string>
#include <system_error>

namespace ctxfold::platform {

// As UTF-8; empty if it is not set.
std::string read_environment(const char* name);

// Whether the file system takes two names in a folder for the same one.
bool is_same_name(const std::filesystem::path& one, const std::filesystem::path& other);

std::error_code make_private_folder(const std::filesystem::path& folder);

}  // namespace ctxfold::platform
