// The parts of an original that an agent can ask for.
#pragma once

#include <string>

#include "ctxfold/ctxfold.h"
#include "store/store.h"

namespace ctxfold::store {

// The mode asked for, else the one that the other arguments imply, else the entry's default.
// Throws Error for an unknown mode.
std::string retrieval_mode(const Retrieval& request, const Entry& entry);

// The reply, which with its header and notes stays within the request's bounds.
std::string read_part(const Retrieval& request, const Entry& entry, std::string_view original);

std::string explain_miss(std::string_view hash, Lookup::Status status);

}  // namespace ctxfold::store
