// What install, uninstall and doctor need of a host.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace ctxfold::install {

struct Order {
  std::filesystem::path package;  // ctxfold's folder
  bool project = false;           // the current folder's configuration, not the user's
  std::vector<std::string> profiles;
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
};

// Each may throw Error.
struct Host {
  const char* name;
  bool (*is_present)();
  void (*install)(const Order&);
  void (*uninstall)(const Order&);
  std::vector<Wiring> (*wirings)();
};

extern const Host opencode;
extern const Host dsh;

}  // namespace ctxfold::install
