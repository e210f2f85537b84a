// Keeps the agent from taking a view, or an old original, for the file as it is.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "history/staleness/liveness.h"
#include "history/transcript.h"

namespace ctxfold::history {

// A line to put before the retrieval of `hash`, if that is a read of a file which has changed
// since. Otherwise it is empty.
std::string note_on_retrieval(const Transcript& transcript, const Liveness& liveness,
                              std::string_view hash);

// Whether the file at a normalised path holds a text now.
using FileCheck = std::function<bool(const std::string& path, std::string_view text)>;

// Why a call must not run: it would write one of this conversation's gap or marker lines into a
// file that does not hold it. Empty if it may run.
std::string refusal_of(const Transcript& transcript, std::string_view tool,
                       std::string_view arguments, const FileCheck& file_holds);

}  // namespace ctxfold::history
