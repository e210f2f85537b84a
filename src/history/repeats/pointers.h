#pragma once

#include "fold/marker.h"
#include "history/repeats/spans.h"
#include "history/staleness/liveness.h"
#include "history/transcript.h"

namespace ctxfold::history {

// The result with pointers in place of what the request already shows, or the original where that
// would save too little. Every other line stays byte for byte.
View point_at_repeats(const Transcript& transcript, const Result& result, SpanIndex& index,
                      fold::MarkerStyle style);

// Whether the agent asks again for what it was just pointed to, or an edit has just failed on its
// idea of the file.
bool wants_it_in_full(const Transcript& transcript, const Liveness& liveness, const Result& result);

// Whether one of a result's pointers leads to a line that the request no longer shows.
bool dangles(const Transcript& transcript, const Result& result);

}  // namespace ctxfold::history
