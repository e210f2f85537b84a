// JSON as people write it, with comments, trailing commas or a BOM. A fault throws Error.
#pragma once

#include <boost/json/value.hpp>
#include <filesystem>
#include <optional>
#include <string_view>

namespace ctxfold::text {

// Blank text is an empty object.
boost::json::value parse_leniently(std::string_view text);
// Empty if there is no such file.
std::optional<boost::json::value> read_json_file(const std::filesystem::path& file);

}  // namespace ctxfold::text
