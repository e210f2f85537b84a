#include "hosts/pi/pi.h"

#include <array>

#include "install/plugin_list.h"

namespace ctxfold::hosts::pi {
namespace {

using namespace install;
namespace fs = std::filesystem;
using enum RemarkForm::Kind;

constexpr std::array kTools{Tool{"read", Action::kRead, "", "path", LineNumbers::kNone, true}};

constexpr auto kRemarks = std::to_array<RemarkForm>({
    {"Command exited with code *", kClosing},
    {"Command timed out*", kClosing},
    {"Command aborted*", kClosing},
});

// Pi decides by model. On the Messages API a flag of the model does, which the adapter adds to the
// route; on Bedrock, a part of its name.
constexpr auto kRoutes = std::to_array<ForgivingRoute>({
    {"*", "anthropic-messages+binding", ""},
    {"amazon-bedrock/*opus-5*", "bedrock-*", "*us-gov*"},
    {"amazon-bedrock/*sonnet-5*", "bedrock-*", "*us-gov*"},
    {"amazon-bedrock/*haiku-5*", "bedrock-*", "*us-gov*"},
    {"amazon-bedrock/*fable-5*", "bedrock-*", "*us-gov*"},
});

// Another extension may have added to the result.
std::optional<int> exit_code_in(std::string_view /*tool*/, std::string_view text, bool is_error) {
  constexpr std::string_view kLabel = "Command exited with code ";
  const size_t at = is_error ? text.rfind(kLabel) : std::string_view::npos;
  if (at == std::string_view::npos || (at > 0 && text[at - 1] != '\n')) return std::nullopt;
  return exit_code_after(kLabel, text.substr(at));
}

// Pi loads the folders in "packages" of its settings, in place, as `pi install` would list them.
constexpr PluginLists kPackages{"packages", "source"};

ConfigFile settings_of(bool project) {
  return ConfigFile((project ? fs::current_path() / ".pi" : home()) / "settings.json");
}

void install_in_pi(const Order& order) {
  if (kPackages.install(order, {settings_of(order.project)}) && order.project)
    order.say("Pi loads it once you have trusted this project");
}

void uninstall_from_pi(const Order& order) {
  kPackages.uninstall(order, {settings_of(order.project)});
}

std::vector<Wiring> pi_wirings() {
  std::vector<Wiring> found;
  kPackages.add_wirings(settings_of(false), found);
  kPackages.add_wirings(settings_of(true), found, "Pi loads it only if the project is trusted");
  return found;
}

// Other programs are called pi too, so its folder has to be there.
bool has_pi() { return fs::exists(home()); }

constexpr Recipe kRecipe{"pi",       "dist/pi.js", has_pi, install_in_pi, uninstall_from_pi,
                         pi_wirings, "0.99.0"};

}  // namespace

fs::path home() { return folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent"); }

// Its own tools keep to 2,000 lines or 50 KiB before the hook.
const Host kHost{
    .name = "pi",
    .title = "Pi",
    .compaction = History::Compacting::kStored,
    .tools = kTools,
    .remarks = kRemarks,
    .exit_code_in = exit_code_in,
    .forgiving_routes = kRoutes,
    .remedies = {.longer_cache = "In its environment: PI_CACHE_RETENTION=long",
                 .shorter_cache = "In its environment: unset PI_CACHE_RETENTION",
                 .warm_cache = R"(In ~/.pi/agent/settings.json: "cacheWarming": "idle")",
                 .warm_minutes = 30},
    .spill_folders = temporary_folder,
    .recordings = &kRecordings,
    .recipe = &kRecipe};

}  // namespace ctxfold::hosts::pi
