#pragma once

#include <cstdint>
#include <string>

namespace ctxfold::platform {

int64_t system_time();  // Unix time in milliseconds
int64_t days_ago(size_t days);

// YYYY-MM-DD, or what `format` says to strftime, in the user's time zone.
std::string local_time(int64_t unix_ms, const char* format = "%Y-%m-%d");

}  // namespace ctxfold::platform
