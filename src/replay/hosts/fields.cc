#include <string>

#include "platform/clock.h"
#include "replay/hosts/readers.h"

namespace ctxfold::replay {

int64_t time_of(const Json& object, std::string_view key) {
  return platform::parse_utc_time(std::string(string_of(object, key)))
      .value_or(number_of(object, key).value_or(0));
}

double dollars_of(const Json& object, std::string_view key) {
  const Json& value = member_of(object, key);
  return value.is_number() ? value.to_number<double>() : 0;
}

}  // namespace ctxfold::replay
