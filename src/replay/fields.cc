#include "replay/fields.h"

#include <string>
#include "platform/clock.h"

namespace ctxfold::replay {

int64_t time_of(const Json& object, std::string_view key) {
  const auto written = platform::parse_utc_time(std::string(string_of(object, key)));
  return written ? *written : number_of(object, key).value_or(0);
}

}  // namespace ctxfold::replay
