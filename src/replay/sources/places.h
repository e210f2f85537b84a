// Where recordings are: under the paths that a user names, and in the hosts' own folders.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hosts/host.h"

namespace ctxfold::replay {

// Each file once: those named, and below each folder those with the ending of a recording or a
// database, in order of name. A Claude Code transcript brings its subagents along. With no paths,
// the hosts' own.
std::vector<std::filesystem::path> find_recordings(const std::vector<std::string>& paths);

// The folders and databases in which the hosts keep conversations, whether or not they exist.
std::vector<std::filesystem::path> host_places();

// Unix milliseconds; for a database, that of its write-ahead log if it is later.
int64_t last_written(const std::filesystem::path& file);
// The folder of the transcripts of a Claude Code session's subagents.
std::filesystem::path subagent_folder(const std::filesystem::path& transcript);
// The log of a Codex thread, in or near `folder`.
std::optional<std::filesystem::path> find_codex_log(std::string_view id,
                                                    std::filesystem::path folder);

// Whether a file that a recording names is an output that the host saved, and still there. No other
// is read: a recording may come from anyone.
bool is_saved_output(const std::filesystem::path& file, const hosts::Host& host);

}  // namespace ctxfold::replay
