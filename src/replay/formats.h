// A reader for each host's recordings. They pass over what they do not know, since hosts add kinds
// of record with most releases.
#pragma once

#include <span>
#include <vector>

#include "replay/fields.h"
#include "replay/recording.h"

namespace ctxfold::replay {

// Tells the format from the JSON values of one file. Throws an Error if it is none of these.
std::vector<Recording> read_recordings(std::span<const Json> values);

Recording read_opencode_v1(const Json& exported);
Recording read_opencode_v2(const Json& exported);
Recording read_dsh(std::span<const Json> lines);
// Older releases write subagents into the same file.
std::vector<Recording> read_claude_code(std::span<const Json> lines);
// A rollout, or a bare list of the Responses API's items.
Recording read_codex(std::span<const Json> lines);

}  // namespace ctxfold::replay
