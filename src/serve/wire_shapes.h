// Between the wire's JSON and the engine's types. A request of another shape throws.
#pragma once

#include <boost/json/object.hpp>
#include <string_view>

#include "ctxfold/conversation.h"
#include "ctxfold/ctxfold.h"
#include "text/json.h"

namespace ctxfold::serve::wire {

// A ToolOutput, which then refers to the request's text, a History, a Model or a Usage. Members
// have the same names on the wire, in camelCase.
template <typename Shape>
Shape read(const text::Fields& object);
// The same of a member, which may be absent.
template <typename Shape>
Shape read(const text::Fields& holder, std::string_view key) {
  const auto object = holder.object(key);
  return object ? read<Shape>(*object) : Shape();
}

boost::json::object write_description(const Engine& engine);
boost::json::object write_folded(const Folded& folded);
boost::json::object write_plan(const Plan& plan);

// What an adapter may send to a server that compresses in the engine's place. For each result:
// "send" it now, "keep" it as it is for good, or ask "later".
boost::json::object screen_for_proxy(const Engine& engine, const text::Fields& request);

}  // namespace ctxfold::serve::wire
