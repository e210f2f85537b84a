// Keeps an original in the store for every marker that a conversation sends. Where one has expired
// or been evicted, it comes back from the host's own text if that has it.
#pragma once

#include <optional>
#include <string>

#include "config/policy.h"
#include "history/transcript.h"
#include "store/store.h"

namespace ctxfold::engine {

struct State;

// For a result whose view has just changed. These throw Error.
void put_original(State& state, const std::string& conversation, const history::Result& result,
                  std::string_view reason, bool host_stores_view);
void hold_original(State& state, const std::string& conversation, const history::Result& result);

// Finds it in the host's text, whatever became of the store.
std::optional<Lookup> recover_original(State& state, const std::string& conversation,
                                       const history::Transcript& transcript,
                                       const std::string& hash);

// Gives an entry what its call, and the rule for that, say of it.
void apply_rule(const config::Rule& rule, const calls::Call& call, store::Entry& entry);

}  // namespace ctxfold::engine
