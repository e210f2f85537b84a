#include "platform/folders.h"

#include <algorithm>

#include "platform/files.h"
#include "platform/system.h"

namespace ctxfold::platform {
namespace {

namespace fs = std::filesystem;

// The XDG specification says to ignore a relative path.
std::optional<fs::path> xdg_folder(const char* variable) {
  const fs::path folder = environment(variable).value_or("");
  return folder.is_absolute() ? std::optional(folder) : std::nullopt;
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  std::string value = read_environment(name);
  if (value.find_first_not_of(" \t\r\n") == std::string::npos) return std::nullopt;
  return value;
}

fs::path config_folder() {
  const auto named = xdg_folder("XDG_CONFIG_HOME");
  return named ? *named : home_folder() / ".config";
}

fs::path state_folder() {
  const auto named = xdg_folder("XDG_STATE_HOME");
  return named ? *named : home_folder() / ".local" / "state";
}

fs::path resolve_path(std::string_view path, const fs::path& base) {
  const bool below_home = fs::path(path).generic_string().starts_with("~/");
  return (below_home ? home_folder() / path.substr(2) : base / path).lexically_normal();
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path inner = real_path(path);
  fs::path outer = real_path(folder);
  if (!outer.has_filename()) outer = outer.parent_path();
  return !outer.empty() &&
         std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end(), is_same_name)
                 .first == outer.end();
}

std::error_code make_private_folders(const std::filesystem::path& folder) {
  std::error_code error;
  if (folder.empty() || exists(folder, error) || folder == folder.parent_path()) return {};
  error = make_private_folders(folder.parent_path());
  if (!error) error = make_private_folder(folder);
  return error == std::errc::file_exists ? std::error_code() : error;
}

}  // namespace ctxfold::platform
