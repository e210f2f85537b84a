// Members of JSON that another program wrote, where one of the wrong type counts as absent.
#pragma once

#include <boost/json/value.hpp>
#include <string_view>

namespace ctxfold::serve {

// Null if `object` is not one, or lacks the key.
inline const boost::json::value& member_of(const boost::json::value& object, std::string_view key) {
  static const boost::json::value absent;
  const boost::json::value* found =
      object.is_object() ? object.get_object().if_contains(key) : nullptr;
  return found == nullptr ? absent : *found;
}

inline std::string_view string_of(const boost::json::value& object, std::string_view key) {
  const boost::json::value& value = member_of(object, key);
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

}  // namespace ctxfold::serve
