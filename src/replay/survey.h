// Replays the conversations in files, one at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "replay/results.h"

namespace ctxfold::replay {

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
