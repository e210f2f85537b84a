// What install, uninstall and doctor need of a host, and what the hosts' recipes share.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/json.h"

namespace ctxfold::install {

struct Order {
  std::filesystem::path package;  // ctxfold's folder
  bool project = false;           // the current folder's configuration, not the user's
  std::string profile;            // empty: all
  bool dry_run = false;
  std::function<void(const std::string& line)> say;
};

// A plugin that a host is set to load.
struct Wiring {
  std::filesystem::path source;  // the file or folder that says so
  std::string name;              // the package's, or else as it is written there
  std::filesystem::path folder;  // empty for one that the host fetches itself
  std::string options;           // JSON; empty if there are none
  std::string scope;             // of two copies in one scope, the host would load both
  std::string caveat;
  bool is_off = false;  // listed, but switched off in the host
};

// Each may throw Error.
struct Recipe {
  // Throws if the program `name` is on the PATH and says that it is older than `oldest`.
  void check_version() const;

  const char* name;     // on the command line, and the start of its hosts' names
  const char* adapter;  // the file that it loads, in ctxfold's folder
  bool (*is_present)();
  void (*install)(const Order&);
  void (*uninstall)(const Order&);
  std::vector<Wiring> (*wirings)();
  std::string_view oldest;    // version; empty if any will do
  bool has_profiles = false;  // in place of configuration by project
};

// Null if there is no such file. Throws an Error that names the file.
text::Json read_manifest(const std::filesystem::path& file);
// The name in a folder's package.json; empty if there is none.
std::string package_name(const std::filesystem::path& folder);
// The clone or installed package that this executable is part of.
std::optional<std::filesystem::path> own_package();

// Runs a host's own command, or on a dry run only names it.
void run_or_tell(const Order& order, std::vector<std::string> command);
void say_not_listed(const Order& order);

}  // namespace ctxfold::install
