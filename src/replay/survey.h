// Finds recorded conversations, and replays them one at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "replay/results.h"

namespace ctxfold::replay {

// Each file once: those named, and below each folder those with the ending of a recording or a
// database, in order of name. A Claude Code transcript brings its subagents along. With no paths,
// the hosts' own.
std::vector<std::filesystem::path> find_recordings(const std::vector<std::string>& paths);

// The folders and databases in which the hosts keep conversations, whether or not they exist.
std::vector<std::filesystem::path> host_places();

struct Survey {
  // A file that cannot be read is named and skipped.
  void add(const std::filesystem::path& file) const;

  Results& results;
  std::function<void(double share_of_file)> progress;
  std::function<void(const std::string& message)> warn;

  // Which conversations count. Times are Unix milliseconds.
  int64_t written_since = 0;  // of a file, or of a session in a database
  int64_t active_since = 0;   // of its last recorded message, where it has times
  std::filesystem::path project;
  bool passes_over_empty_logs = false;  // a host leaves one for each session without a prompt
};

}  // namespace ctxfold::replay
