#pragma once

#include <string>
#include <string_view>

namespace ctxfold::store {

// OpenCode cuts a result at 51,200 bytes or 2,000 lines, and dsh at 50,000 bytes.
inline constexpr size_t kPageBytes = 49'500;
inline constexpr size_t kPageLines = 1'990;

// All of `original` if it fits one reply. Otherwise one page of it, counted from 1: the exact
// bytes, a newline, and a last line that names the next page.
std::string read_page(std::string_view original, size_t page);

}  // namespace ctxfold::store
