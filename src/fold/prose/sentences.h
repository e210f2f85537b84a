#pragma once

#include <optional>

#include "fold/draft.h"
#include "text/query.h"

namespace ctxfold::fold {

// About `budget` bytes of whole sentences and blocks: what matches the query, the headings, the
// starts of sections and paragraphs, and what holds cautions or fragile facts. Empty if next to
// nothing fits.
std::optional<Draft> choose_sentences(const Document& document, const text::Query& query,
                                      size_t budget);

}  // namespace ctxfold::fold
