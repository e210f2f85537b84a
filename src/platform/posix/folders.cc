#include "platform/folders.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "ctxfold/ctxfold.h"
#include "platform/system.h"

namespace ctxfold::platform {
namespace {

namespace fs = std::filesystem;

fs::path home_of_account() {
#ifdef __GLIBC__
  // getpwuid() would load the system's own C library into this static program.
  fs::path home;
  if (std::FILE* accounts = std::fopen("/etc/passwd", "re")) {
    for (const passwd* user = nullptr; home.empty() && (user = fgetpwent(accounts)) != nullptr;) {
      if (user->pw_uid == getuid()) home = user->pw_dir;
    }
    std::fclose(accounts);
  }
  return home;
#else
  const passwd* user = getpwuid(getuid());
  return user == nullptr ? "" : user->pw_dir;
#endif
}

}  // namespace

std::string read_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path home_folder() {
  if (const auto named = environment("HOME")) return *named;
  fs::path home = home_of_account();
  if (home.empty()) throw Error("HOME is not set");
  return home;
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(path, error);
}

bool is_same_name(const fs::path& one, const fs::path& other) { return one == other; }

}  // namespace ctxfold::platform
