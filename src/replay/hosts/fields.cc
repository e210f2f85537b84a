#include <algorithm>
#include <string>

#include "calls/tools.h"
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

bool offers_own_tools(std::span<const Json> tools) {
  return std::ranges::any_of(
      tools, [](const Json& tool) { return calls::is_own_tool(string_of(tool, "name")); });
}

}  // namespace ctxfold::replay
