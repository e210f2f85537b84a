// Times as text. The formats are strftime's, of which Windows lacks the short forms %F and %T.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ctxfold::platform {

std::string local_time(int64_t unix_ms, const char* format);
std::string utc_time(int64_t unix_ms, const char* format);

// Unix milliseconds of a text that starts like 2026-01-31T23:59:00, taken as UTC, in whole seconds.
std::optional<int64_t> parse_utc_time(const std::string& text);

}  // namespace ctxfold::platform
