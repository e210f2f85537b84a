// The parts of an original that an agent can ask for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "store/store.h"
#include "text/lines.h"

namespace ctxfold::store {

// OpenCode cuts a result at 51,200 bytes or 2,000 lines, and dsh at 50,000 bytes.
inline constexpr size_t kPageBytes = 49'500;
inline constexpr size_t kPageLines = 1'990;

// The mode asked for, else the one that the other arguments imply, else the entry's default.
// Throws Error for an unknown mode.
std::string retrieval_mode(const Retrieval& request, const Entry& entry);

// The reply, which with its header and notes stays within the request's bounds.
std::string read_part(const Retrieval& request, const Entry& entry, std::string_view original);

// The reply in any mode but "full", for an original that is not empty. With its header and notes it
// has at most `max_chars` characters.
std::string read_excerpt(std::string_view mode, const Retrieval& request, const Entry& entry,
                         std::string_view original, size_t max_chars);

// The lines that hold `query`, regardless of case, width and colours. If none holds it whole, those
// that hold the most of its words.
std::vector<size_t> search_lines(const text::Lines& lines, std::string_view query);

// `line`, or if it is longer than `bytes`, the part where the query or one of its words stands.
std::string around_match(std::string_view line, std::string_view query, size_t bytes);

}  // namespace ctxfold::store
