// Members of JSON that another program wrote, where one of the wrong type counts as absent.
#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ctxfold::formats {

using Json = boost::json::value;

// Null if `object` is not one, or lacks the key.
const Json& member_of(const Json& object, std::string_view key);
std::string_view string_of(const Json& object, std::string_view key);
std::span<const Json> items_of(const Json& object, std::string_view key);
// Empty for one below zero or absurdly large, too.
std::optional<int64_t> number_of(const Json& object, std::string_view key);
inline size_t count_of(const Json& object, std::string_view key) {
  return static_cast<size_t>(number_of(object, key).value_or(0));
}

// Whether a block of content holds text. An empty `type` stands for any.
bool is_text_block(const Json& block, std::string_view type);
// A string, or the texts of such blocks in a list, joined by newlines.
std::string text_in(const Json& content, std::string_view type = {});
// A call's arguments as JSON, whether they were written as an object or as a string.
std::string arguments_in(const Json& arguments);
// The number at the start of `text`, after `label`.
std::optional<int> exit_code_after(std::string_view label, std::string_view text);

}  // namespace ctxfold::formats
