#include "cli/command.h"
#include "hosts/host.h"
#include "install/recipe.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

namespace fs = std::filesystem;
using install::Order, install::Recipe;

void declare_order(Command& command, std::string& host, Order& order) {
  std::vector<std::string> names;
  for (const Recipe* recipe : hosts::recipes()) names.emplace_back(recipe->name);
  command.add_option("HOST", host, "By default, each one that is found")
      ->transform(CLI::IsMember(names, CLI::ignore_case));
  command.add_flag("--project", order.project,
                   "Change the configuration in this folder, not the user's");
  command.add_option("--profile", order.profile, "One dsh profile; by default, all");
  command.add_flag("--dry-run", order.dry_run, "Say what would change, and change nothing");
}

// Each host is tried on its own. False if any failed.
bool for_each_host(const std::string& named, Order order, void (*Recipe::*action)(const Order&)) {
  std::vector<const Recipe*> chosen = hosts::recipes();
  std::erase_if(chosen, [&](const Recipe* host) {
    if (!named.empty()) return named != host->name;
    if (!order.profile.empty()) return !host->has_profiles;
    return !host->is_present() || (order.project && host->has_profiles);
  });
  if (chosen.empty() && order.project) chosen = {hosts::recipes().front()};
  if (chosen.empty())
    throw Error(
        "neither OpenCode nor dsh was found, nor Claude Code or Pi; name one to go ahead without "
        "it");
  bool succeeded = true;
  for (const Recipe* host : chosen) {
    order.say = [&](const std::string& line) { print(text::concat(host->name, ": ", line, '\n')); };
    try {
      if (action == &Recipe::install) host->check_version();
      (host->*action)(order);
    } catch (const std::exception& error) {
      warn(text::concat(host->name, ": ", error.what()));
      succeeded = false;
    }
  }
  return succeeded;
}

}  // namespace

void run_install(Command& command) {
  std::string host, named;
  Order order;
  declare_order(command, host, order);
  command.add_option("--package", named,
                     "ctxfold's clone or installed package, if this program is not inside it");
  command.read_words();
  const auto package = named.empty() ? install::own_package() : fs::absolute(named);
  if (!package)
    throw Error("hosts load a clone or an installed package of ctxfold; name it with --package");
  if (install::package_name(*package) != "ctxfold" || !fs::exists(*package / "dist/plugin.js"))
    throw Error(package->string() + " is not a built ctxfold package; in a clone, run make");
  order.package = fs::canonical(*package);
  command.has_failed = !for_each_host(host, order, &Recipe::install);
  if (!command.has_failed && !order.dry_run)
    print("Restart the host, then check with: ctxfold doctor\n");
}

void run_uninstall(Command& command) {
  std::string host;
  Order order;
  declare_order(command, host, order);
  command.read_words();
  command.has_failed = !for_each_host(host, order, &Recipe::uninstall);
}

}  // namespace ctxfold::cli
