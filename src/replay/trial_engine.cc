#include "replay/trial_engine.h"

#include <algorithm>

#include "platform/folders.h"

namespace ctxfold::replay {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> spill_folders() {
  const fs::path data =
      platform::environment("XDG_DATA_HOME").value_or(platform::home_folder() / ".local/share");
  return {data / "opencode/tool-output", data / "opencode/shell"};
}

constexpr const char* kNoSideEffects = R"({"storage": {"kind": "memory"}, "debug": false})";

}  // namespace

void check_settings(const Settings& settings) { trial_engine(settings, "."); }

std::unique_ptr<Engine> trial_engine(const Settings& settings, const std::string& directory) {
  return std::make_unique<Engine>(Setup{.options = settings.options,
                                        .worktree = directory,
                                        .host = "replay",
                                        .spill_folders = spill_folders(),
                                        .use_environment = settings.use_environment,
                                        .overrides = kNoSideEffects});
}

bool is_saved_output(const std::string& file) {
  std::error_code error;
  return fs::is_regular_file(file, error) &&
         std::ranges::any_of(spill_folders(), [&](const std::string& folder) {
           return platform::is_inside(file, folder);
         });
}

}  // namespace ctxfold::replay
