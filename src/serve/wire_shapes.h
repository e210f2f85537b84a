// Between the wire's JSON and the engine's types. A request of another shape throws.
#pragma once

#include <boost/json/object.hpp>

#include "ctxfold/ctxfold.h"

namespace ctxfold::serve {

// Empty if the member is absent.
std::string_view text_at(const boost::json::object& object, std::string_view key);

Setup read_setup(const boost::json::object& request);
// The result refers to the request's text.
ToolOutput read_output(const boost::json::object& request);
History read_history(const boost::json::object& request);

boost::json::object write_description(Engine& engine);
boost::json::object write_folded(const Folded& folded);
boost::json::object write_plan(const Plan& plan);

}  // namespace ctxfold::serve
