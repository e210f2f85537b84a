// Where each value stands in a JSON text, so that one can be changed and every other byte kept.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::formats {

struct JsonSpan {
  size_t begin = 0;
  size_t end = 0;
  std::string key;       // in an object
  size_t key_begin = 0;  // `begin` for a value without a key
  std::vector<JsonSpan> children;

  std::string_view in(std::string_view json) const { return json.substr(begin, end - begin); }
  // Of several members with one key, the last counts. Null if there is none.
  const JsonSpan* find(std::string_view name) const;
};

// Comments and trailing commas are allowed. Only `levels` levels below the root are recorded.
// Throws an Error that names the line or the limit.
JsonSpan locate_json(std::string_view json, size_t levels);

// JavaScript writes half of a surrogate pair when it has cut a text, and parsers refuse that. Each
// such escape becomes that of U+FFFD, so offsets stay as they were.
std::string without_lone_surrogates(std::string json);

}  // namespace ctxfold::formats
