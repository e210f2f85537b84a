// The members of a frame. One that is absent or null reads as empty, and one of another type
// throws.
#pragma once

#include <algorithm>
#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ctxfold::serve::wire {

inline const boost::json::value* member(const boost::json::object& object, std::string_view key) {
  const boost::json::value* value = object.if_contains(key);
  return value == nullptr || value->is_null() ? nullptr : value;
}

inline std::string_view text_at(const boost::json::object& object, std::string_view key) {
  const boost::json::value* value = member(object, key);
  return value == nullptr ? "" : std::string_view(value->as_string());
}

inline std::string string_at(const boost::json::object& object, std::string_view key) {
  return std::string(text_at(object, key));
}

inline double number_at(const boost::json::object& object, std::string_view key) {
  const boost::json::value* value = member(object, key);
  return value == nullptr ? 0 : value->to_number<double>();
}

// Hosts' counts and times can be fractions, or below zero after a subtraction.
inline size_t count_at(const boost::json::object& object, std::string_view key) {
  return static_cast<size_t>(std::clamp(number_at(object, key), 0.0, 1e15));
}

inline int64_t milliseconds_at(const boost::json::object& object, std::string_view key) {
  return static_cast<int64_t>(count_at(object, key));
}

inline bool flag_at(const boost::json::object& object, std::string_view key) {
  const boost::json::value* value = member(object, key);
  return value != nullptr && value->as_bool();
}

// A list of objects, each as `read` makes it.
template <typename Read>
auto list_at(const boost::json::object& object, std::string_view key, Read read) {
  std::vector<std::invoke_result_t<Read, const boost::json::object&>> items;
  if (const boost::json::value* list = member(object, key)) {
    items.reserve(list->as_array().size());
    for (const boost::json::value& item : list->as_array()) items.push_back(read(item.as_object()));
  }
  return items;
}

}  // namespace ctxfold::serve::wire
