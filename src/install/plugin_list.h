// Hosts that load the packages named in lists in JSON files.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "install/config_file.h"
#include "install/recipe.h"

namespace ctxfold::install {

// What a path or a package's name in `source` stands for.
Wiring identify(std::string_view specifier, const std::filesystem::path& source);

// An entry is "specifier", ["specifier", options] or {member: "specifier", "options": options}.
struct PluginLists {
  std::string_view key;  // of the list that a new entry joins
  std::string_view member;
  std::string_view other_key, other_caveat;  // of a second list, if the host has one

  void add_wirings(const ConfigFile& file, std::vector<Wiring>& found,
                   std::string_view caveat = "") const;
  // These take files in the order in which the host reads them. They say what they do, and save
  // unless the order is a dry run. False if ctxfold was listed already.
  bool install(const Order& order, std::vector<ConfigFile> files) const;
  void uninstall(const Order& order, std::vector<ConfigFile> files) const;
};

}  // namespace ctxfold::install
