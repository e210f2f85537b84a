#include "replay/sources/places.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "ctxfold/ctxfold.h"
#include "formats/members.h"
#include "platform/clock.h"
#include "platform/folders.h"
#include "replay/sources/records.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

namespace fs = std::filesystem;

fs::path folder_from(const char* variable, const fs::path& usual) {
  const std::optional<std::string> named = platform::environment(variable);
  return named ? platform::resolve_path(*named, fs::current_path()) : usual;
}

fs::path opencode_folder() {
  return folder_from("XDG_DATA_HOME", platform::home_folder() / ".local/share") / "opencode";
}

fs::path claude_folder() {
  return folder_from("CLAUDE_CONFIG_DIR", platform::home_folder() / ".claude") / "projects";
}

fs::path pi_folder() {
  const fs::path agent = folder_from("PI_CODING_AGENT_DIR", platform::home_folder() / ".pi/agent");
  std::string chosen;
  try {
    const auto settings = RecordStream(open_bytes(agent / "settings.json")).next();
    if (settings) chosen = formats::string_of(*settings, "sessionDir");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Pi needs no settings
  }
  return folder_from(
      "PI_CODING_AGENT_SESSION_DIR",
      chosen.empty() ? agent / "sessions" : platform::resolve_path(chosen, fs::current_path()));
}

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

std::vector<fs::path> host_folders() {
  const fs::path codex = folder_from("CODEX_HOME", platform::home_folder() / ".codex");
  return {opencode_folder(),
          claude_folder(),
          pi_folder(),
          codex / "sessions",
          codex / "archived_sessions",
          folder_from("DSH_HOME", platform::home_folder() / ".dsh") / "sessions"};
}

std::vector<fs::path> find_host_recordings() {
  FileList list;
  const fs::path opencode = opencode_folder();
  std::error_code error;
  // Each release channel has a database of its own. The rest of that folder holds whole checkouts.
  std::set<fs::path> databases;
  for (const fs::directory_entry& entry : fs::directory_iterator(opencode, error)) {
    if (has_extension(entry, ".db")) databases.insert(entry);
  }
  if (const std::optional<std::string> named = platform::environment("OPENCODE_DB"))
    databases.insert(opencode / *named);
  for (const fs::path& database : databases) {
    if (fs::exists(database, error)) list.add(database);
  }
  for (const fs::path& folder : host_folders()) {
    if (folder != opencode) list.add_folder(folder, ".jsonl .zst .zstd");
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

std::vector<std::string> spill_folders() {
  std::error_code error;
  return {(opencode_folder() / "tool-output").string(), (opencode_folder() / "shell").string(),
          claude_folder().string(), fs::temp_directory_path(error).string()};
}

bool is_saved_output(const fs::path& named) {
  std::error_code error;
  const fs::path file = named.empty() ? named : platform::real_path(named);
  if (!fs::is_regular_file(file, error)) return false;
  const bool is_pi_log = file.filename().string().starts_with("pi-bash-") &&
                         fs::equivalent(file.parent_path(), fs::temp_directory_path(error), error);
  return is_pi_log || platform::is_inside(file, opencode_folder() / "tool-output") ||
         platform::is_inside(file, opencode_folder() / "shell") ||
         (file.parent_path().filename() == "tool-results" &&
          platform::is_inside(file, claude_folder()));
}

}  // namespace ctxfold::replay
