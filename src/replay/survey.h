// Replays every conversation in some files, one at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "replay/results.h"

namespace ctxfold::replay {

// Which conversations count. Times are Unix milliseconds.
struct Selection {
  int64_t written_since = 0;  // of a file, or of a session in a database
  int64_t active_since = 0;   // of its last recorded message, where it has times
  std::filesystem::path project;
  bool passes_over_empty_logs = false;  // a host leaves one for each session without a prompt
};

// For "2026-01-31", the start of that local day; for "12h", "7d" or "2w", that long before `now`.
std::optional<int64_t> parse_since(std::string_view given, int64_t now);

struct Observer {
  std::function<void(size_t files_done, double share_of_next)> progress;
  std::function<void(const std::string& message)> warn;
};

// A file that cannot be read is named and skipped.
void replay_files(std::span<const std::filesystem::path> files, const Selection& selection,
                  Results& results, const Observer& observer);

}  // namespace ctxfold::replay
