#include "platform/folders.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "ctxfold/ctxfold.h"
#include "text/strings.h"

namespace ctxfold::platform {
namespace {

namespace fs = std::filesystem;

// The XDG specification says to ignore a relative path.
fs::path xdg_folder(const char* variable, const char* below_home) {
  const auto folder = environment(variable);
  return folder && folder->starts_with('/') ? fs::path(*folder) : home_folder() / below_home;
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || text::is_blank(value) ? std::nullopt
                                                   : std::optional<std::string>(value);
}

fs::path home_folder() {
  if (const auto home = environment("HOME")) return *home;
  const passwd* user = getpwuid(getuid());
  if (user == nullptr) throw Error("HOME is not set");
  return user->pw_dir;
}

fs::path config_folder() { return xdg_folder("XDG_CONFIG_HOME", ".config"); }
fs::path state_folder() { return xdg_folder("XDG_STATE_HOME", ".local/state"); }

fs::path resolve_path(std::string_view path, const fs::path& base) {
  const bool below_home = text::consume(path, "~/");
  return ((below_home ? home_folder() : base) / path).lexically_normal();
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  std::error_code path_error;
  std::error_code folder_error;
  const fs::path relative = fs::weakly_canonical(path, path_error)
                                .lexically_relative(fs::weakly_canonical(folder, folder_error));
  return !path_error && !folder_error && !relative.empty() && *relative.begin() != "..";
}

}  // namespace ctxfold::platform
