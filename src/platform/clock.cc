#include "platform/clock.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

namespace ctxfold::platform {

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
  const std::time_t seconds = unix_ms / 1000;
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

}  // namespace ctxfold::platform
