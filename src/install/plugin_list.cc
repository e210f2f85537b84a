#include "install/plugin_list.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/string.hpp>

#include "install/json_edit.h"
#include "install/package.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::install {
namespace {

namespace fs = std::filesystem;
using formats::JsonSpan;

// A project's file is often shared, so a package inside the project is named relative to it.
std::string specifier_for(const Order& order, const ConfigFile& file) {
  std::string path = order.package.generic_string();
  if (order.project && platform::is_inside(order.package, fs::current_path())) {
    path = order.package.lexically_relative(file.path().parent_path()).generic_string();
    if (!path.starts_with("../")) path.insert(0, "./");
  }
  return serialize(boost::json::string(path));
}

void commit(const Order& order, const ConfigFile& file, const char* would, const char* did,
            const std::string& what) {
  if (!order.dry_run) file.save();
  order.say(text::concat(order.dry_run ? would : did, ' ', what, ' ', file.path().string()));
}

}  // namespace

Wiring identify(std::string_view specifier, const fs::path& source) {
  Wiring wiring{.source = source, .name = std::string(specifier)};
  text::consume(specifier, "file://");
  if (specifier.find_first_of("/.~") != 0 && !fs::path(specifier).is_absolute()) {
    text::consume(specifier, "npm:");
    if (specifier.substr(0, specifier.find('@')) == "ctxfold") wiring.name = "ctxfold";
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

std::vector<Entry> entries_in(const ConfigFile& file, std::string_view key,
                              std::string_view member) {
  std::vector<Entry> entries;
  const JsonSpan* list = file.list(key);
  for (size_t index = 0; list != nullptr && index < list->children.size(); ++index) {
    const JsonSpan& item = list->children[index];
    const JsonSpan* specifier = item.find(member);
    const JsonSpan* options = item.find("options");
    if (specifier == nullptr) {
      specifier = item.children.empty() ? &item : item.children.data();
      options = item.children.size() > 1 ? &item.children[1] : nullptr;
    }
    const std::string written = file.string_at(*specifier);
    if (written.starts_with('-')) continue;  // OpenCode v2's way to switch a plugin off
    Wiring wiring = identify(written, file.path());
    if (options != nullptr) wiring.options = options->in(file.json());
    entries.push_back({key, index, *specifier, std::move(wiring)});
  }
  return entries;
}

std::optional<Entry> own_entry(std::vector<Entry> entries) {
  for (Entry& entry : entries) {
    if (entry.wiring.name == "ctxfold") return std::move(entry);
  }
  return std::nullopt;
}

void add_entry(const Order& order, ConfigFile& file, std::string_view key) {
  const std::string specifier = specifier_for(order, file);
  const JsonSpan* list = file.list(key);
  file.change(list != nullptr ? append_item(file.json(), *list, specifier)
                              : append_item(file.json(), file.root(),
                                            text::concat('"', key, "\": [", specifier, ']')));
  commit(order, file, "would add", "added", specifier + " to");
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

void remove_entry(ConfigFile& file, const Entry& entry, bool and_empty_list) {
  file.change(remove_item(file.json(), *file.list(entry.key), entry.index));
  const JsonSpan* list = file.list(entry.key);
  if (!and_empty_list || list->in(file.json()) != "[]") return;
  file.change(remove_item(file.json(), file.root(),
                          static_cast<size_t>(list - file.root().children.data())));
}

void save_removals(const Order& order, const std::vector<ConfigFile>& files) {
  for (const ConfigFile& file : files) {
    if (file.changed()) commit(order, file, "would remove", "removed", "ctxfold from");
  }
  if (std::ranges::none_of(files, &ConfigFile::changed)) say_not_listed(order);
}

}  // namespace ctxfold::install
