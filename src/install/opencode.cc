// OpenCode v1 reads the list "plugin"; v2 reads that and "plugins". So a new entry joins "plugin".
#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/string.hpp>

#include "ctxfold/ctxfold.h"
#include "install/config_file.h"
#include "install/host.h"
#include "install/json_edit.h"
#include "install/package.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "text/strings.h"

namespace ctxfold::install {
namespace {

namespace fs = std::filesystem;
using formats::JsonSpan;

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

struct Entry {
  std::string_view key;
  size_t index = 0;
  JsonSpan specifier;
  Wiring wiring;
};

Wiring identify(std::string_view specifier, const fs::path& source) {
  Wiring wiring{.source = source, .name = std::string(specifier)};
  text::consume(specifier, "file://");
  if (specifier.find_first_of("/.~") != 0) {
    if (specifier.starts_with("ctxfold@")) wiring.name = "ctxfold";
    return wiring;
  }
  wiring.folder = platform::resolve_path(specifier, source.parent_path());
  if (wiring.folder.filename() == "index.js" || !wiring.folder.has_filename())
    wiring.folder = wiring.folder.parent_path();
  if (std::string name = package_name(wiring.folder); !name.empty()) {
    wiring.name = std::move(name);
  } else if (wiring.folder.filename() == "ctxfold" && !fs::exists(wiring.folder)) {
    wiring.name = "ctxfold";  // moved or deleted
  }
  return wiring;
}

// An entry is "specifier", ["specifier", options] or {"package": "specifier", "options": options}.
std::vector<Entry> entries_of(const ConfigFile& file) {
  std::vector<Entry> entries;
  for (const std::string_view key : {"plugin", "plugins"}) {
    const JsonSpan* list = file.list(key);
    for (size_t index = 0; list != nullptr && index < list->children.size(); ++index) {
      const JsonSpan& item = list->children[index];
      const JsonSpan* specifier = item.find("package");
      const JsonSpan* options = item.find("options");
      if (specifier == nullptr) {
        specifier = item.children.empty() ? &item : item.children.data();
        options = item.children.size() > 1 ? &item.children[1] : nullptr;
      }
      const std::string written = file.string_at(*specifier);
      if (written.starts_with('-')) continue;  // v2's way to switch a plugin off
      Wiring wiring = identify(written, file.path());
      if (options != nullptr) wiring.options = options->in(file.json());
      if (key == "plugins") wiring.caveat = "only OpenCode v2 reads \"plugins\"";
      entries.push_back({key, index, *specifier, std::move(wiring)});
    }
  }
  return entries;
}

std::optional<Entry> own_entry(const ConfigFile& file) {
  for (Entry& entry : entries_of(file)) {
    if (entry.wiring.name == "ctxfold") return std::move(entry);
  }
  return std::nullopt;
}

// A project's file is often shared, so a package inside the project is named relative to it.
std::string specifier_for(const Order& order, const ConfigFile& file) {
  std::string path = order.package;
  if (order.project && platform::is_inside(order.package, fs::current_path())) {
    path = order.package.lexically_relative(file.path().parent_path());
    if (!path.starts_with("../")) path.insert(0, "./");
  }
  return serialize(boost::json::string(path));
}

void commit(const Order& order, const ConfigFile& file, const char* would, const char* did,
            const std::string& what) {
  if (!order.dry_run) file.save();
  order.say(text::concat(order.dry_run ? would : did, ' ', what, ' ', file.path().string()));
}

void keep_or_repoint(const Order& order, ConfigFile& file, const Entry& entry) {
  std::error_code error;
  if (fs::equivalent(entry.wiring.folder, order.package, error)) {
    const std::string& caveat = entry.wiring.caveat;
    return order.say(text::concat("already installed in ", file.path().string(),
                                  caveat.empty() ? "" : "; ", caveat));
  }
  const std::string specifier = specifier_for(order, file);
  const JsonSpan& old = entry.specifier;
  file.change(std::string(file.json()).replace(old.begin, old.end - old.begin, specifier));
  commit(order, file, "would point", "pointed", "ctxfold at " + specifier + " in");
}

bool has_list(const ConfigFile& file) { return file.list("plugin") != nullptr; }

void install_in_opencode(const Order& order) {
  const fs::path folder = order.project ? fs::current_path() : user_folder();
  std::vector<ConfigFile> files = read_files(order.project, folder);
  std::ranges::reverse(files);
  for (ConfigFile& file : files) {
    if (const auto entry = own_entry(file)) return keep_or_repoint(order, file, *entry);
  }
  if (files.empty() || (files[0].path().filename() == "config.json" && !has_list(files[0])))
    files.emplace(files.begin(), folder / "opencode.json");  // v2 does not read config.json
  // Among the user's files, v1 takes only the last list; a new one would hide the user's own.
  const auto listing = std::ranges::find_if(files, has_list);
  ConfigFile& file = listing != files.end() ? *listing : files.front();
  const std::string specifier = specifier_for(order, file);
  file.change(has_list(file)
                  ? append_item(file.json(), *file.list("plugin"), specifier)
                  : append_item(file.json(), file.root(), "\"plugin\": [" + specifier + ']'));
  commit(order, file, "would add", "added", specifier + " to");
}

void uninstall_from_opencode(const Order& order) {
  std::vector<ConfigFile> files =
      read_files(order.project, order.project ? fs::current_path() : user_folder());
  const bool only_list = std::ranges::count_if(files, has_list) == 1;
  for (ConfigFile& file : files) {
    while (const auto entry = own_entry(file)) {
      file.change(remove_item(file.json(), *file.list(entry->key), entry->index));
      const JsonSpan* list = file.list(entry->key);
      if (entry->key != "plugin" || !only_list || list->in(file.json()) != "[]") continue;
      file.change(remove_item(file.json(), file.root(),
                              static_cast<size_t>(list - file.root().children.data())));
    }
    if (file.changed()) commit(order, file, "would remove", "removed", "ctxfold from");
  }
  if (std::ranges::none_of(files, &ConfigFile::changed))
    order.say(order.project ? "not in this project's configuration"
                            : "not in the user's configuration");
}

void add_wirings(bool project, const fs::path& folder, std::vector<Wiring>& found) {
  for (const ConfigFile& file : read_files(project, folder)) {
    for (Entry& entry : entries_of(file)) found.push_back(std::move(entry.wiring));
  }
  for (const char* name : {"plugin", "plugins"}) {
    const fs::path loaded = (project ? folder / ".opencode" : folder) / name;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(loaded, error)) {
      const fs::path& item = entry.path();
      found.push_back(identify(item.string(), loaded));
      if (found.back().name == item) found.back().name = item.filename();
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

}  // namespace

const Host opencode{"opencode", has_opencode, install_in_opencode, uninstall_from_opencode,
                    opencode_wirings};

}  // namespace ctxfold::install
