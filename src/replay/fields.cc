#include "replay/fields.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <climits>
#include <ctime>

#include "text/strings.h"

namespace ctxfold::replay {

std::span<const Json> items_of(const Json& object, std::string_view key) {
  const boost::json::array* items = member_of(object, key).if_array();
  return items == nullptr ? std::span<const Json>() : std::span(items->data(), items->size());
}

std::optional<int64_t> number_of(const Json& object, std::string_view key) {
  const Json& value = member_of(object, key);
  if (!value.is_number()) return std::nullopt;
  const auto number = value.to_number<double>();
  return number >= 0 && number < 1e15 ? std::optional(static_cast<int64_t>(number)) : std::nullopt;
}

int64_t time_of(const Json& object, std::string_view key) {
  const std::string written(string_of(object, key));
  std::tm time{};
  if (strptime(written.c_str(), "%Y-%m-%dT%H:%M:%S", &time) == nullptr)
    return number_of(object, key).value_or(0);
  return int64_t{timegm(&time)} * 1000;
}

std::string text_in(const Json& content) {
  if (content.is_string()) return std::string(content.get_string());
  std::string joined;
  if (!content.is_array()) return joined;
  for (const Json& block : content.get_array()) {
    const std::string_view said = string_of(block, "text");
    if (!said.empty()) text::append(joined, joined.empty() ? "" : "\n", said);
  }
  return joined;
}

std::string arguments_in(const Json& arguments) {
  if (arguments.is_string()) return std::string(arguments.get_string());
  return arguments.is_object() ? serialize(arguments) : "{}";
}

std::optional<int> exit_code_after(std::string_view label, std::string_view text) {
  const std::optional<size_t> code =
      text::consume(text, label) ? text::consume_number(text) : std::nullopt;
  return code ? std::optional(static_cast<int>(std::min<size_t>(*code, INT_MAX))) : std::nullopt;
}

}  // namespace ctxfold::replay
