#include "install/package.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/runtime_symbol_info.hpp>

#include "platform/folders.h"
#include "serve/json_members.h"
#include "text/json_file.h"
#include "text/strings.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header

namespace ctxfold::install {

namespace fs = std::filesystem;

fs::path own_executable() { return fs::canonical(boost::dll::program_location()); }

std::string package_name(const fs::path& folder) {
  try {
    const auto manifest = text::read_json_file(folder / "package.json");
    return manifest ? std::string(serve::string_of(*manifest, "name")) : "";
  } catch (const Error&) {
    return "";
  }
}

std::optional<fs::path> own_package() {
  for (fs::path folder = own_executable(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (package_name(folder) == "ctxfold") return folder;
  }
  return std::nullopt;
}

std::string_view replaced_plugin(std::string_view name) {
  // The name under which opencode-headroom-plugin's script links it.
  if (text::contains(name, "headroom-context-compression")) return "opencode-headroom-plugin";
  for (const std::string_view plugin :
       {"opencode-headroom-plugin", "opencode-headroom", "dsh-headroom", "ctxlite"}) {
    if (text::contains(name, plugin)) return plugin;
  }
  return "";
}

bool is_on_path(std::string_view program) {
  const std::string path = platform::environment("PATH").value_or("");
  return std::ranges::any_of(text::split(path, ':'), [&](std::string_view folder) {
    const fs::path file = fs::path(folder) / program;
    return access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file);
  });
}

void run_program(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ))
    throw Error(text::concat("cannot run ", command[0], ": ", std::strerror(error)));
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw Error(command[0] + " failed; its own messages are above");
}

}  // namespace ctxfold::install
