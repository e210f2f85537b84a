#include "report/json_text.h"

#include <array>
#include <boost/json/serialize.hpp>
#include <cstdio>
#include <utility>

#include "text/utf8.h"

namespace ctxfold::report {
namespace {

namespace json = boost::json;

void write(std::string& text, const json::value& value) {
  const char* separator = "";
  if (const json::object* object = value.if_object()) {
    text += '{';
    for (const auto& [key, member] : *object) {
      text += std::exchange(separator, ",") + json::serialize(key) + ':';
      write(text, member);
    }
    text += '}';
  } else if (const json::array* array = value.if_array()) {
    text += '[';
    for (const json::value& item : *array) write(text += std::exchange(separator, ","), item);
    text += ']';
  } else if (const double* number = value.if_double()) {
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.15g", *number);
    text += digits.data();
  } else {
    text += json::serialize(value);
  }
}

}  // namespace

std::string json_text(const json::value& value) {
  std::string text;
  write(text, value);
  return text::to_valid_utf8(text);
}

}  // namespace ctxfold::report
