#pragma once

#include <boost/json/object.hpp>
#include <string>

#include "config/options.h"

namespace ctxfold::engine {

// Appends a decision to the debug file if that is a sink, and returns it as JSON if metadata is.
// A file that cannot be written loses the trace and nothing else.
std::string record_trace(const config::Debug& debug, boost::json::object trace);

}  // namespace ctxfold::engine
