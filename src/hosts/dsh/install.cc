// DeepSeek Harness keeps plugins by profile, and only its own command keeps a profile consistent.
#include <algorithm>

#include "ctxfold/ctxfold.h"
#include "hosts/dsh/dsh.h"
#include "install/recipe.h"
#include "platform/process.h"

namespace ctxfold::hosts::dsh {
namespace {

using namespace install;
namespace fs = std::filesystem;

fs::path profiles_folder() { return home() / "profiles"; }

std::vector<std::string> existing_profiles() {
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(profiles_folder(), error)) {
    if (fs::exists(entry.path() / "package.json", error))
      names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<Wiring> bundles_of(const std::string& profile) {
  const fs::path file = profiles_folder() / profile / "package.json";
  const Json manifest = read_manifest(file);
  std::vector<Wiring> bundles;
  for (const Json& bundle : items_of(member_of(member_of(manifest, "dsh"), "profile"), "bundles")) {
    const std::string name = text_in(bundle);
    bundles.push_back({file, name, file.parent_path() / "node_modules" / name, "", profile});
  }
  return bundles;
}

std::optional<fs::path> installed_folder(const std::string& profile) {
  const std::vector<Wiring> bundles = bundles_of(profile);
  const auto own = std::ranges::find(bundles, "ctxfold", &Wiring::name);
  return own == bundles.end() ? std::nullopt : std::optional(own->folder);
}

void run_plugin_command(const Order& order, const std::string& profile, const char* verb,
                        const std::string& package) {
  std::vector<std::string> command{"dsh", "plugin", "--profile", profile, verb, package};
  // Where dsh links itself for those who start it through npx.
  const fs::path script = profiles_folder() / "node_modules/@deepseek-ai/dsh/lib/bin.js";
  if (!platform::is_on_path("dsh") && fs::exists(script)) {
    command[0] = script.string();
    command.insert(command.begin(), "node");
  }
  run_or_tell(order, std::move(command));
}

std::vector<std::string> chosen_profiles(const Order& order) {
  if (order.project) throw Error("it has no configuration by project; leave out --project");
  return order.profile.empty() ? existing_profiles() : std::vector{order.profile};
}

void install_in_dsh(const Order& order) {
  std::vector<std::string> profiles = chosen_profiles(order);
  if (profiles.empty()) profiles = {"web"};
  for (const std::string& profile : profiles) {
    std::error_code error;
    if (fs::equivalent(installed_folder(profile).value_or(""), order.package, error)) {
      order.say("already installed in profile " + profile);
    } else {
      // A copy would miss upgrades, and an engine that is built later.
      run_plugin_command(order, profile, "add", "link:" + order.package.string());
    }
  }
}

void uninstall_from_dsh(const Order& order) {
  std::vector<std::string> profiles = chosen_profiles(order);
  std::erase_if(profiles, [](const std::string& profile) { return !installed_folder(profile); });
  if (profiles.empty()) order.say("not installed");
  for (const std::string& profile : profiles)
    run_plugin_command(order, profile, "remove", "ctxfold");
}

std::vector<Wiring> dsh_wirings() {
  std::vector<Wiring> found;
  for (const std::string& profile : existing_profiles())
    std::ranges::move(bundles_of(profile), std::back_inserter(found));
  return found;
}

bool has_dsh() { return platform::is_on_path("dsh") || fs::exists(profiles_folder()); }

}  // namespace

const install::Recipe kRecipe{
    "dsh", "dist/dsh.js", has_dsh, install_in_dsh, uninstall_from_dsh, dsh_wirings, "", true};

}  // namespace ctxfold::hosts::dsh
