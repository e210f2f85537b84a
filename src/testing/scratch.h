#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <string_view>

#include "ctxfold/ctxfold.h"
#include "platform/folders.h"

namespace ctxfold::testing {

// A temporary folder that is removed with this object.
class Scratch {
 public:
  Scratch() {
    do {
      path_ = platform::real_path(std::filesystem::temp_directory_path()) /
              ("ctxfold-" + std::to_string(std::random_device()()));
    } while (!std::filesystem::create_directory(path_));
  }
  ~Scratch() {
    std::error_code error;
    std::filesystem::remove_all(path_, error);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
  }

  std::string read(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(path_ / name, std::ios::binary).rdbuf();
    return content.str();
  }

  // For an engine whose worktree and store are here. `members` are further options, as in
  // R"("profile": "legacy")", and `storage` further members of that option.
  Setup setup(const std::string& members = "", const std::string& storage = "") const {
    return {.options = R"({"storage": {"path": "store.sqlite", )" + storage + "}, " + members + "}",
            .worktree = path_.string(),
            .use_environment = false};
  }

 private:
  std::filesystem::path path_;
};

// No value removes the variable. Not safe while other threads run.
inline void set_environment(const char* name, const std::optional<std::string>& value) {
#ifdef _WIN32
  _wputenv_s(std::filesystem::path(name).c_str(),
             std::filesystem::path(value.value_or("")).c_str());
#else
  value ? setenv(name, value->c_str(), 1) : unsetenv(name);
#endif
}

}  // namespace ctxfold::testing
