// Finds the files that hold recorded conversations, and tells from its records who wrote each.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "replay/settings.h"

namespace ctxfold::replay {

// The records are of no known format, or no model answers in them.
class NoConversation : public Error {
 public:
  using Error::Error;
};

// Gives each conversation to `take` as soon as it is whole.
// An Error's message goes on from the file's name: "it is not…".
void read_recordings(const hosts::NextRecord& next, const hosts::TakeRecording& take);

// Fills in what follows from the turns. False if no model answered in them.
bool complete(Recording& recording);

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
