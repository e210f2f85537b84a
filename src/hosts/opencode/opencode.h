#pragma once

#include "hosts/recording.h"

namespace ctxfold::hosts::opencode {

extern const Host kV1, kV2;
extern const Recordings kRecordings;

std::filesystem::path data_folder();

// What `opencode export` (v1) and `opencode session export` (v2) print.
Recording read_v1(const Json& exported);
Recording read_v2(const Json& exported);
std::optional<Recording> read_export(const Json& record);  // empty if it is neither

struct Session {
  std::string id, title, directory;
  int64_t updated_ms = 0;
  double share_done = 0;  // of the database, before this one
  std::function<Recording()> read;
};

bool is_sqlite_file(const std::filesystem::path& file);
std::vector<std::filesystem::path> databases();
// Oldest first, so that a conversation comes before its forks. Returns how many rows were damaged.
// An Error's message goes on from the file's name: "it is not…".
size_t for_each_session(const std::filesystem::path& file,
                        const std::function<void(const Session&)>& visit);
bool was_deleted(const std::filesystem::path& transcript, const std::string& session);

}  // namespace ctxfold::hosts::opencode
