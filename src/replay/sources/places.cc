#include "replay/sources/places.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "hosts/recording.h"
#include "platform/clock.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

namespace fs = std::filesystem;

// When dsh migrates "session.jsonl" to "session.vN.jsonl", it leaves the older formats beside it.
void drop_older_dsh_logs(std::set<fs::path>& files) {
  const auto format_of = [](const fs::path& file) -> std::optional<size_t> {
    const std::string name = file.filename().string();
    std::string_view rest = name;
    if (!text::consume(rest, "session")) return std::nullopt;
    const std::optional<size_t> format = text::consume(rest, ".v") ? text::consume_number(rest) : 0;
    return text::is_one_of(rest, ".jsonl .jsonl.zstd") ? format : std::nullopt;
  };
  std::map<fs::path, std::optional<size_t>> newest;
  for (const fs::path& file : files)
    newest[file.parent_path()] = std::max(newest[file.parent_path()], format_of(file));
  std::erase_if(files, [&](const fs::path& file) {
    return format_of(file) && format_of(file) < newest[file.parent_path()];
  });
}

// A folder that cannot be listed is returned itself, so that reading it names the cause.
void gather_files(const fs::path& folder, std::string_view extensions, std::set<fs::path>& found) {
  std::error_code error, ignored;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->is_directory(ignored)) {
      // Claude Code saves large outputs there, some of them as JSON.
      if (!entry->is_symlink(ignored) && entry->path().filename() != "tool-results")
        gather_files(*entry, extensions, found);
    } else if (text::is_one_of(text::lowercase(entry->path().extension().string()), extensions) &&
               entry->is_regular_file(ignored)) {
      found.insert(*entry);
    }
  }
  if (error) found.insert(folder);
}

// Adds the files below `folder` in order of name. False if it is no folder.
bool add_folder(const fs::path& folder, std::string_view extensions, std::vector<fs::path>& files) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return false;
  std::set<fs::path> found;
  gather_files(folder, extensions, found);
  drop_older_dsh_logs(found);
  files.insert(files.end(), found.begin(), found.end());
  return true;
}

}  // namespace

fs::path subagent_folder(const fs::path& transcript) {
  return transcript.parent_path() / transcript.stem() / "subagents";
}

// Logs lie in folders by year, month and day, or in the archive beside those.
std::optional<fs::path> find_codex_log(std::string_view id, fs::path folder) {
  const auto is_date = [](const std::string& name) {
    return !name.empty() && std::ranges::all_of(name, text::is_digit);
  };
  while (is_date(folder.filename().string())) folder = folder.parent_path();
  for (const auto& root : {folder, folder / "../sessions", folder / "../archived_sessions"}) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end;
         entry.increment(error)) {
      if (text::contains(entry->path().filename().string(), text::concat(id, ".jsonl")))
        return entry->path();
    }
  }
  return std::nullopt;
}

std::vector<fs::path> find_recordings(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  for (const std::string& path : paths) {
    if (add_folder(path, ".json .jsonl .ndjson .zst .zstd .db", files)) continue;
    files.emplace_back(path);
    add_folder(subagent_folder(path), ".jsonl", files);
  }
  for (const fs::path& place : paths.empty() ? host_places() : std::vector<fs::path>()) {
    std::error_code error;
    if (!add_folder(place, ".jsonl .zst .zstd", files) && fs::exists(place, error))
      files.push_back(place);
  }
  std::set<fs::path> seen;
  std::erase_if(files, [&](const fs::path& file) {
    const fs::path real = platform::real_path(file);
    return !seen.insert(real.empty() ? file : real).second;
  });
  return files;
}

std::vector<fs::path> host_places() {
  std::vector<fs::path> folders;
  for (const hosts::Host* host : hosts::all()) {
    if (host->recordings != nullptr)
      std::ranges::move(host->recordings->places(), std::back_inserter(folders));
  }
  return folders;
}

int64_t last_written(const fs::path& file) {
  std::error_code error, ignored;
  const fs::file_time_type written = std::max(fs::last_write_time(file, error),
                                              fs::last_write_time(file.string() + "-wal", ignored));
  if (error) return platform::system_time();  // reading it will name the cause
  const auto age = fs::file_time_type::clock::now() - written;
  return platform::system_time() -
         std::chrono::duration_cast<std::chrono::milliseconds>(age).count();
}

bool is_saved_output(const fs::path& named, const hosts::Host& host) {
  std::error_code error;
  const fs::path file = named.empty() ? named : platform::real_path(named);
  return fs::is_regular_file(file, error) && host.spill_folders != nullptr &&
         (host.recordings == nullptr ||
          text::glob_matches(host.recordings->saved_outputs, file.generic_string())) &&
         std::ranges::any_of(host.spill_folders(), [&](const fs::path& folder) {
           return platform::is_inside(file, folder);
         });
}

}  // namespace ctxfold::replay
