#include "replay/fields.h"

#include <ctime>
#include <string>

namespace ctxfold::replay {

int64_t time_of(const Json& object, std::string_view key) {
  const std::string written(string_of(object, key));
  std::tm time{};
  if (strptime(written.c_str(), "%Y-%m-%dT%H:%M:%S", &time) == nullptr)
    return number_of(object, key).value_or(0);
  return int64_t{timegm(&time)} * 1000;
}

}  // namespace ctxfold::replay
