#pragma once

#include "fold/marker.h"
#include "history/spans.h"
#include "history/transcript.h"

namespace ctxfold::history {

// The result with pointers in place of what the request already shows, or the original where that
// would save too little. Every other line stays byte for byte.
View point_at_repeats(const Transcript& transcript, const Result& result, SpanIndex& index,
                      fold::MarkerStyle style);

}  // namespace ctxfold::history
