#include "platform/folders.h"

#include <cstdlib>

#include "ctxfold/ctxfold.h"
#include "platform/system.h"
#include "platform/windows/handle.h"

namespace ctxfold::platform {

namespace fs = std::filesystem;

// The narrow functions use the system's code page, unless Windows is new enough for the manifest.
std::string read_environment(const char* name) {
  const wchar_t* value = _wgetenv(fs::path(name).c_str());
  return value == nullptr ? "" : fs::path(value).string();
}

// As Node finds it, so that the hosts and ctxfold agree. Git's shell sets a HOME of its own.
fs::path home_folder() {
  if (const auto home = environment("USERPROFILE")) return *home;
  throw Error("USERPROFILE is not set");
}

fs::path final_path(const Handle& file) {
  std::wstring path(GetFinalPathNameByHandleW(file.get(), nullptr, 0, 0) + 1, L'\0');
  path.resize(GetFinalPathNameByHandleW(file.get(), path.data(), path.size(), 0));
  if (path.starts_with(LR"(\\?\UNC\)")) return path.erase(2, 6);
  return path.starts_with(LR"(\\?\)") ? path.substr(4) : path;
}

// MinGW's std::filesystem follows neither links nor junctions.
fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error).lexically_normal();
  if (const Handle file = open_existing(whole, 0); file.is_open()) return final_path(file);
  if (!whole.has_relative_path()) return {};
  const fs::path parent = real_path(whole.parent_path());
  return parent.empty() ? parent : parent / whole.filename();
}

bool is_same_name(const fs::path& one, const fs::path& other) {
  return CompareStringOrdinal(one.c_str(), -1, other.c_str(), -1, TRUE) == CSTR_EQUAL;
}

}  // namespace ctxfold::platform
