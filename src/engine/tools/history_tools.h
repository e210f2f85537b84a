// ctxlite's tools, with which an agent looks at its own history and folds parts of it.
#pragma once

#include <string>

#include "config/fields.h"
#include "ctxfold/ctxfold.h"

namespace ctxfold::engine {

std::string dump_history(Engine::State& state, config::Fields& arguments,
                         const std::string& conversation);
std::string compact_history(Engine::State& state, config::Fields& arguments,
                            const std::string& conversation);

}  // namespace ctxfold::engine
