// The kinds of field that recordings have in common. One of the wrong type counts as absent.
#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "serve/json_members.h"

namespace ctxfold::replay {

using Json = boost::json::value;
using serve::member_of;
using serve::string_of;

std::span<const Json> items_of(const Json& object, std::string_view key);
// Empty for one below zero or absurdly large, too.
std::optional<int64_t> number_of(const Json& object, std::string_view key);
// Unix milliseconds, from such a number or from "2026-02-09T05:36:50.297Z"; else 0.
int64_t time_of(const Json& object, std::string_view key);

// A string, or the texts in a list of blocks, joined by newlines.
std::string text_in(const Json& content);
// A call's arguments as JSON, whether they were recorded as an object or as a string.
std::string arguments_in(const Json& arguments);
// The number at the start of `text`, after `label`.
std::optional<int> exit_code_after(std::string_view label, std::string_view text);

}  // namespace ctxfold::replay
