// Pi loads the folders in "packages" of its settings, in place, as `pi install` would list them.
#include "hosts/pi/pi.h"
#include "install/plugin_list.h"

namespace ctxfold::hosts::pi {
namespace {

using namespace install;
namespace fs = std::filesystem;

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
  const size_t users = found.size();
  kPackages.add_wirings(settings_of(true), found);
  for (Wiring& wiring : std::span(found).subspan(users))
    wiring.caveat = "Pi loads it only if the project is trusted";
  return found;
}

// Other programs are called pi too, so its folder has to be there.
bool has_pi() { return fs::exists(home()); }

}  // namespace

const install::Recipe kRecipe{"pi",       "dist/pi.js", has_pi, install_in_pi, uninstall_from_pi,
                              pi_wirings, "0.99.0"};

}  // namespace ctxfold::hosts::pi
