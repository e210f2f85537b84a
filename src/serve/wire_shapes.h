// Between the wire's JSON and the engine's types. A request of another shape throws.
#pragma once

#include <boost/json/object.hpp>

#include "ctxfold/conversation.h"
#include "ctxfold/ctxfold.h"

namespace ctxfold::serve::wire {

Setup read_setup(const boost::json::object& request);
ToolCall read_call(const boost::json::object& call);
// The result refers to the request's text.
ToolOutput read_output(const boost::json::object& request);
Model read_model(const boost::json::object& request);
History read_history(const boost::json::object& request);

boost::json::object write_description(const Engine& engine);
boost::json::object write_folded(const Folded& folded);
boost::json::object write_plan(const Plan& plan);

}  // namespace ctxfold::serve::wire
