// How views speak of results, in terms that a model can find in its own history.
#pragma once

#include <string>

#include "fold/marker.h"
#include "history/transcript.h"

namespace ctxfold::history {

// "the read of a.c", "the output of `make test`".
std::string name_result(const Result& result);
// "your edit of a.c".
std::string name_input(const Result& result);

// Ends a view: the body, the marker, and any instructions that the host appended to the result.
std::string finish_view(const Result& result, std::string body, std::string_view summary,
                        std::string_view hash, fold::MarkerStyle style);

}  // namespace ctxfold::history
