#include "platform/clock.h"

#include <algorithm>
#include <array>
#include <boost/date_time/c_time.hpp>
#include <chrono>
#include <ctime>
#include <iomanip>
#include <sstream>

namespace ctxfold::platform {
namespace {

using Calendar = boost::date_time::c_time;

std::string format_time(int64_t unix_ms, decltype(&Calendar::gmtime) convert, const char* format) {
  const std::time_t time = unix_ms / 1000;
  std::tm parts{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, convert(&time, &parts))};
}

}  // namespace

int64_t system_time() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

int64_t days_ago(size_t days) {
  constexpr int64_t kDayMs = int64_t{24} * 3600 * 1000;
  const int64_t now = system_time();
  return now - kDayMs * static_cast<int64_t>(std::min(days, static_cast<size_t>(now / kDayMs)));
}

std::string local_time(int64_t unix_ms, const char* format) {
  return format_time(unix_ms, Calendar::localtime, format);
}

std::string utc_time(int64_t unix_ms, const char* format) {
  return format_time(unix_ms, Calendar::gmtime, format);
}

std::optional<int64_t> parse_utc_time(const std::string& text) {
  namespace chrono = std::chrono;
  std::tm parts{.tm_sec = -1};
  if (!(std::istringstream(text) >> std::get_time(&parts, "%Y-%m-%dT%H:%M:%S")) || parts.tm_sec < 0)
    return std::nullopt;
  const chrono::sys_days day =
      chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  return chrono::milliseconds(day.time_since_epoch() + chrono::hours(parts.tm_hour) +
                              chrono::minutes(parts.tm_min) + chrono::seconds(parts.tm_sec))
      .count();
}

}  // namespace ctxfold::platform
