// A fork of a Codex thread does not copy its history: it names the log that has it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "formats/codecs.h"

namespace ctxfold::replay {

using NextRecord = std::function<std::optional<formats::Json>()>;

// The records of `file`, with those that it inherits after its first. Where the other log is gone,
// the history counts as a part of the prompt that ctxfold cannot change.
NextRecord with_inherited(NextRecord own, const std::filesystem::path& file);

}  // namespace ctxfold::replay
