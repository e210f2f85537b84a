#include "hosts/opencode/opencode.h"

#include <array>

#include "install/plugin_list.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "text/strings.h"

namespace ctxfold::hosts::opencode {
namespace {

using namespace install;
namespace fs = std::filesystem;
using enum RemarkForm::Kind;

constexpr auto kV1Tools = std::to_array<Tool>({
    {"read", Action::kRead, "<path>", "", LineNumbers::kColon, true},
    {"read", Action::kRead, "", "filePath", LineNumbers::kAny, true},
});
constexpr std::array kV2Tools{
    Tool{"read", Action::kRead, "Read file ", "path", LineNumbers::kColon, true}};

constexpr auto kV1Remarks = std::to_array<RemarkForm>({
    {"<shell_metadata>", kClosing, "</shell_metadata>"},
    {"<bash_metadata>", kClosing, "</bash_metadata>"},
    {"(output capped *)", kCut},
    {"Full output saved to*", kCut},
});
constexpr auto kV2Remarks = std::to_array<RemarkForm>({
    {"Command exceeded timeout of *", kClosing},
    {"Exited with code *"},
});

constexpr auto kV1Routes = std::to_array<ForgivingRoute>({
    {"anthropic", "", "*mythos-5?1*"},
    {"*", "@ai-sdk/anthropic", "*mythos-5?1*"},
    {"*", "@ai-sdk/google-vertex/anthropic", "*mythos-5?1*"},
    {"*", "@ai-sdk/amazon-bedrock", "*mythos-5?1*"},
});
constexpr auto kV2Routes =
    std::to_array<ForgivingRoute>({{"anthropic", "*", ""}, {"amazon-bedrock", "*", ""}});

constexpr Remedies kV2Remedies{
    .longer_cache =
        R"(In opencode.json, under providers.anthropic.settings: "cache": {"ttl": "1h"})",
    .warm_cache = R"(In opencode.json: "warming": true)",
    .warm_minutes = 30};

std::vector<fs::path> spill_folders() {
  return {data_folder() / "tool-output", data_folder() / "shell"};
}

// OpenCode v1 reads the list "plugin"; v2 reads that and "plugins". So a new entry joins "plugin".
constexpr PluginLists kLists{"plugin", "package", "plugins", "only OpenCode v2 reads \"plugins\""};

fs::path user_folder() {
  const auto chosen = platform::environment("OPENCODE_CONFIG_DIR");
  return chosen ? fs::absolute(*chosen) : platform::config_folder() / "opencode";
}

// The files that exist, in the order in which the host reads them.
std::vector<ConfigFile> read_files(bool project, const fs::path& folder) {
  const std::string_view names =
      project ? "opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc"
              : "config.json opencode.json opencode.jsonc";
  std::vector<ConfigFile> files;
  for (const std::string_view name : text::split(names, ' ')) {
    if (fs::exists(fs::symlink_status(folder / name))) files.emplace_back(folder / name);
  }
  return files;
}

void install_in_opencode(const Order& order) {
  const fs::path folder = order.project ? fs::current_path() : user_folder();
  std::vector<ConfigFile> files = read_files(order.project, folder);
  if (files.empty() ||
      (files.back().path().filename() == "config.json" && !files.back().list("plugin")))
    files.emplace_back(folder / "opencode.json");  // v2 does not read config.json
  kLists.install(order, std::move(files));
}

void uninstall_from_opencode(const Order& order) {
  kLists.uninstall(order,
                   read_files(order.project, order.project ? fs::current_path() : user_folder()));
}

void add_wirings(bool project, const fs::path& folder, std::vector<Wiring>& found) {
  for (const ConfigFile& file : read_files(project, folder)) kLists.add_wirings(file, found);
  for (const char* name : {"plugin", "plugins"}) {
    const fs::path loaded = (project ? folder / ".opencode" : folder) / name;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(loaded, error)) {
      const fs::path& item = entry.path();
      found.push_back(identify(item.string(), loaded));
      if (found.back().name == item) found.back().name = item.filename().string();
      if (fs::is_directory(item, error))
        found.back().caveat = "only OpenCode v2 loads a folder from there";
    }
  }
}

std::vector<Wiring> opencode_wirings() {
  std::vector<Wiring> found;
  add_wirings(false, user_folder(), found);
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    std::error_code error;
    if (!fs::equivalent(folder, user_folder(), error)) add_wirings(true, folder, found);
    if (!folder.has_relative_path() || fs::exists(folder / ".git", error)) return found;
  }
}

bool has_opencode() {
  return platform::is_on_path("opencode") || fs::exists(user_folder()) ||
         fs::exists(platform::home_folder() / ".opencode");
}

constexpr Recipe kRecipe{"opencode",          "dist/plugin.js",        has_opencode,
                         install_in_opencode, uninstall_from_opencode, opencode_wirings};

}  // namespace

fs::path data_folder() { return folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode"; }

const Host kV1{.name = "opencode-v1",
               .title = "OpenCode",
               .cut = kUsualCut,
               .tools = kV1Tools,
               .remarks = kV1Remarks,
               .forgiving_routes = kV1Routes,
               .spill_folders = spill_folders,
               .was_deleted = was_deleted,
               .recordings = &kRecordings,
               .recipe = &kRecipe};

// It shares v1's folders and configuration, so v1's reader and recipe serve both.
const Host kV2{.name = "opencode-v2",
               .title = "OpenCode",
               .cut = kUsualCut,
               .tools = kV2Tools,
               .remarks = kV2Remarks,
               .forgiving_routes = kV2Routes,
               .remedies = kV2Remedies,
               .spill_folders = spill_folders,
               .was_deleted = was_deleted};

}  // namespace ctxfold::hosts::opencode
