// Folds on arrival for callers that send every original again with each request.
#pragma once

#include "engine/conversations/deadline.h"
#include "engine/conversations/ledger.h"
#include "engine/conversations/surroundings.h"

namespace ctxfold::engine {

// Puts a view in place of each result that asks for one, and lists those as replacements.
Plan fold_arrivals(History& history, Ledger& ledger, const Surroundings& around,
                   const Deadline& deadline);

// Adds the replacements of `arrivals` wherever `plan` has no view of its own.
void merge_arrivals(Plan arrivals, Plan& plan);

}  // namespace ctxfold::engine
