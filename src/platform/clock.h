#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ctxfold::platform {

int64_t system_time();  // Unix time in milliseconds
int64_t days_ago(size_t days);

// YYYY-MM-DD, or what `format` says to strftime, in the user's time zone. Windows lacks
// the short forms %F and %T.
std::string local_time(int64_t unix_ms, const char* format = "%Y-%m-%d");
std::string utc_time(int64_t unix_ms, const char* format);

// Unix milliseconds of a text that starts like 2026-01-31T23:59:00, taken as UTC, in whole seconds.
std::optional<int64_t> parse_utc_time(const std::string& text);

}  // namespace ctxfold::platform
