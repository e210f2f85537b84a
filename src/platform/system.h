// What the portable files of this folder need from posix/ and windows/.
#pragma once

#include <ctime>
#include <filesystem>
#include <system_error>

namespace ctxfold::platform {

// Whether the file system takes two names in a folder for the same one.
bool is_same_name(const std::filesystem::path& one, const std::filesystem::path& other);

std::error_code make_private_folder(const std::filesystem::path& folder);

std::tm local_calendar(std::time_t time);
std::tm utc_calendar(std::time_t time);

}  // namespace ctxfold::platform
