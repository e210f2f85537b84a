#include "install/plugin_list.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <optional>

#include "formats/codecs.h"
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
  return serialize(text::Json(path));
}

void commit(const Order& order, const ConfigFile& file, const char* would, const char* did,
            const std::string& what) {
  if (!order.dry_run) file.save();
  order.say(text::concat(order.dry_run ? would : did, ' ', what, ' ', file.path().string()));
}

struct Entry {
  const JsonSpan* list;
  size_t index;
  const JsonSpan* specifier;
  Wiring wiring;
};

std::vector<Entry> entries_in(const ConfigFile& file, const PluginLists& lists) {
  std::vector<Entry> entries;
  for (const std::string_view key : {lists.key, lists.other_key}) {
    const JsonSpan* list = key.empty() ? nullptr : file.list(key);
    for (size_t index = 0; list != nullptr && index < list->children.size(); ++index) {
      const JsonSpan& item = list->children[index];
      const JsonSpan* specifier = item.find(lists.member);
      const JsonSpan* options = item.find("options");
      if (specifier == nullptr) {
        specifier = item.children.empty() ? &item : item.children.data();
        options = item.children.size() > 1 ? &item.children[1] : nullptr;
      }
      const std::string written = formats::text_in(text::parse_or_null(file.json_at(*specifier)));
      if (written.starts_with('-')) continue;  // OpenCode v2's way to switch a plugin off
      Wiring wiring = identify(written, file.path());
      if (options != nullptr) wiring.options = file.json_at(*options);
      if (key == lists.other_key) wiring.caveat = lists.other_caveat;
      entries.push_back({list, index, specifier, std::move(wiring)});
    }
  }
  return entries;
}

std::optional<Entry> own_entry(const ConfigFile& file, const PluginLists& lists) {
  for (Entry& entry : entries_in(file, lists)) {
    if (entry.wiring.name == "ctxfold") return std::move(entry);
  }
  return std::nullopt;
}

void keep_or_repoint(const Order& order, ConfigFile& file, const Entry& entry) {
  std::error_code error;
  if (fs::equivalent(entry.wiring.folder, order.package, error)) {
    const std::string& caveat = entry.wiring.caveat;
    return order.say(text::concat("already installed in ", file.path().string(),
                                  caveat.empty() ? "" : "; ", caveat));
  }
  const std::string specifier = specifier_for(order, file);
  file.replace(*entry.specifier, specifier);
  commit(order, file, "would point", "pointed", "ctxfold at " + specifier + " in");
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

void PluginLists::add_wirings(const ConfigFile& file, std::vector<Wiring>& found,
                              std::string_view caveat) const {
  for (Entry& entry : entries_in(file, *this))
    found.emplace_back(std::move(entry.wiring)).caveat += caveat;
}

bool PluginLists::install(const Order& order, std::vector<ConfigFile> files) const {
  std::ranges::reverse(files);
  for (ConfigFile& file : files) {
    if (const std::optional<Entry> entry = own_entry(file, *this)) {
      keep_or_repoint(order, file, *entry);
      return false;
    }
  }
  // A host may take only the last list, so a new one would hide the user's own.
  const auto listing = std::ranges::find_if(files, [&](const auto& one) { return one.list(key); });
  ConfigFile& file = listing != files.end() ? *listing : files.front();
  const std::string specifier = specifier_for(order, file);
  if (listing == files.end()) file.append(file.root(), text::concat('"', key, "\": []"));
  file.append(*file.list(key), specifier);
  commit(order, file, "would add", "added", specifier + " to");
  return true;
}

void PluginLists::uninstall(const Order& order, std::vector<ConfigFile> files) const {
  const auto lists = std::ranges::count_if(files, [&](const auto& one) { return one.list(key); });
  // Every file is understood before one is changed.
  std::erase_if(files, [&](const ConfigFile& file) { return !own_entry(file, *this); });
  if (files.empty()) say_not_listed(order);
  for (ConfigFile& file : files) {
    while (const std::optional<Entry> entry = own_entry(file, *this)) {
      // An empty list stays if it hides another.
      const bool list_may_go = lists == 1 && entry->list == file.list(key);
      file.remove(*entry->list, entry->index);
      if (const JsonSpan* list = file.list(key); list_may_go && file.json_at(*list) == "[]")
        file.remove(file.root(), static_cast<size_t>(list - file.root().children.data()));
    }
    commit(order, file, "would remove", "removed", "ctxfold from");
  }
}

}  // namespace ctxfold::install
