#include "platform/clock.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iomanip>
#include <sstream>

#include "platform/system.h"

namespace ctxfold::platform {
namespace {

std::string format_calendar(const std::tm& parts, const char* format) {
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace

int64_t system_time() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

int64_t days_ago(size_t days) {
  constexpr int64_t kDayMs = int64_t{24} * 3600 * 1000;
  const int64_t now = system_time();
  return now - kDayMs * static_cast<int64_t>(std::min(days, static_cast<size_t>(now / kDayMs)));
}

std::string local_time(int64_t unix_ms, const char* format) {
  return format_calendar(local_calendar(unix_ms / 1000), format);
}

std::string utc_time(int64_t unix_ms, const char* format) {
  return format_calendar(utc_calendar(unix_ms / 1000), format);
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
