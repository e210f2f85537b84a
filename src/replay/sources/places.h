// Finds the files that hold recorded conversations.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ctxfold::replay {

// Each file once: those named, and below each folder those with the ending of a recording or a
// database, in order of name. A Claude Code transcript brings its subagents along. With no paths,
// the hosts' own.
std::vector<std::filesystem::path> find_recordings(const std::vector<std::string>& paths);

// The folders and databases in which the hosts keep conversations, whether or not they exist.
std::vector<std::filesystem::path> host_places();

// That of the transcripts of a Claude Code session's subagents.
std::filesystem::path subagent_folder(const std::filesystem::path& transcript);
// The log of a Codex thread, from the folder of another.
std::optional<std::filesystem::path> find_codex_log(const std::string& id,
                                                    std::filesystem::path folder);

}  // namespace ctxfold::replay
