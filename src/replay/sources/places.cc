#include <algorithm>
#include <set>

#include "hosts/recording.h"
#include "platform/folders.h"
#include "replay/sources/sources.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

namespace fs = std::filesystem;

// When dsh migrates "session.jsonl" to "session.vN.jsonl", it leaves the older formats beside it.
std::optional<size_t> dsh_format_of(const fs::path& file) {
  const std::string name = file.filename().string();
  std::string_view rest = name;
  if (!text::consume(rest, "session")) return std::nullopt;
  const std::optional<size_t> format = text::consume(rest, ".v") ? text::consume_number(rest) : 0;
  return text::is_one_of(rest, ".jsonl .jsonl.zstd") ? format : std::nullopt;
}

// Adds the files below a folder in order of name. Any other path is added itself, and so is a
// folder that cannot be listed, so that reading it names the cause.
void add_files(const fs::path& path, std::string_view extensions, std::vector<fs::path>& files) {
  std::error_code error;
  std::set<fs::directory_entry> entries;
  std::optional<size_t> newest;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.insert(*entry);
    newest = std::max(newest, dsh_format_of(*entry));
  }
  if (error) files.push_back(path);
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error)) {
      // Claude Code saves large outputs there, some of them as JSON.
      if (!entry.is_symlink(error) && entry.path().filename() != "tool-results")
        add_files(entry, extensions, files);
    } else if (text::is_one_of(text::lowercase(entry.path().extension().string()), extensions) &&
               entry.is_regular_file(error) && dsh_format_of(entry).value_or(SIZE_MAX) >= newest) {
      files.push_back(entry);
    }
  }
}

}  // namespace

std::vector<fs::path> find_recordings(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const std::string& path : paths) {
    add_files(path, ".json .jsonl .ndjson .zst .zstd .db", files);
    if (!fs::is_directory(path, error) && fs::is_directory(subagent_folder(path), error))
      add_files(subagent_folder(path), ".jsonl", files);
  }
  for (const fs::path& place : paths.empty() ? host_places() : std::vector<fs::path>()) {
    if (fs::exists(place, error)) add_files(place, ".jsonl .zst .zstd", files);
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

fs::path subagent_folder(const fs::path& transcript) {
  return transcript.parent_path() / transcript.stem() / "subagents";
}

// Logs lie in folders by year, month and day, or in the archive beside those.
std::optional<fs::path> find_codex_log(const std::string& id, fs::path folder) {
  const auto is_date = [](const std::string& name) {
    return !name.empty() && std::ranges::all_of(name, text::is_digit);
  };
  while (is_date(folder.filename().string())) folder = folder.parent_path();
  for (const auto& root : {folder, folder / "../sessions", folder / "../archived_sessions"}) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end;
         entry.increment(error)) {
      if (text::contains(entry->path().filename().string(), id + ".jsonl")) return entry->path();
    }
  }
  return std::nullopt;
}

}  // namespace ctxfold::replay
