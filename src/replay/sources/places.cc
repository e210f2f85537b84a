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

bool has_extension(const fs::path& file, std::string_view extensions) {
  return text::is_one_of(text::lowercase(file.extension().string()), extensions);
}

// N for dsh's "session.vN.jsonl", and 0 for its first name, "session.jsonl".
std::optional<size_t> dsh_format_of(const fs::path& file) {
  const std::string name = file.filename().string();
  std::string_view rest = name;
  if (!text::consume(rest, "session")) return std::nullopt;
  const std::optional<size_t> format = text::consume(rest, ".v") ? text::consume_number(rest) : 0;
  return text::is_one_of(rest, ".jsonl .jsonl.zstd") ? format : std::nullopt;
}

// When dsh migrates a log, it leaves the older formats beside it.
void drop_older_dsh_logs(std::set<fs::path>& files) {
  std::map<fs::path, std::optional<size_t>> newest;
  for (const fs::path& file : files)
    newest[file.parent_path()] = std::max(newest[file.parent_path()], dsh_format_of(file));
  std::erase_if(files, [&](const fs::path& file) {
    const std::optional<size_t> format = dsh_format_of(file);
    return format && format < newest[file.parent_path()];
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
    } else if (has_extension(*entry, extensions) && entry->is_regular_file(ignored)) {
      found.insert(*entry);
    }
  }
  if (error) found.insert(folder);
}

class FileList {
 public:
  void add(const fs::path& file) {
    const fs::path real = platform::real_path(file);
    if (seen_.insert(real.empty() ? file : real).second) files.push_back(file);
  }

  // False if it is no folder.
  bool add_folder(const fs::path& folder, std::string_view extensions) {
    std::error_code error;
    if (!fs::is_directory(folder, error)) return false;
    std::set<fs::path> found;
    gather_files(folder, extensions, found);
    drop_older_dsh_logs(found);
    for (const fs::path& file : found) add(file);
    return true;
  }

  std::vector<fs::path> files;

 private:
  std::set<fs::path> seen_;
};

}  // namespace

fs::path subagent_folder(const fs::path& transcript) {
  return transcript.parent_path() / transcript.stem() / "subagents";
}

std::vector<fs::path> find_recordings(const std::vector<std::string>& paths) {
  FileList list;
  for (const std::string& path : paths) {
    if (list.add_folder(path, ".json .jsonl .ndjson .zst .zstd .db")) continue;
    list.add(path);
    list.add_folder(subagent_folder(path), ".jsonl");
  }
  return std::move(list.files);
}

std::vector<fs::path> host_places() {
  std::vector<fs::path> folders;
  for (const hosts::Host* host : hosts::all()) {
    if (host->recordings != nullptr)
      std::ranges::move(host->recordings->places(), std::back_inserter(folders));
  }
  return folders;
}

std::vector<fs::path> find_host_recordings() {
  FileList list;
  for (const fs::path& place : host_places()) {
    std::error_code error;
    if (!list.add_folder(place, ".jsonl .zst .zstd") && fs::exists(place, error)) list.add(place);
  }
  return std::move(list.files);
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
