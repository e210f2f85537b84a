#include "text/json_file.h"

#include <boost/json/parser.hpp>
#include <fstream>
#include <sstream>

#include "ctxfold/ctxfold.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::text {

namespace fs = std::filesystem;
namespace json = boost::json;

json::value parse_leniently(std::string_view text) {
  text = without_bom(text);
  if (is_blank(text)) return json::object();
  if (contains(text, std::string_view("\0", 1)))
    throw Error("it is not UTF-8 text; save it as UTF-8, not UTF-16");
  json::parse_options options;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  json::parser parser({}, options);
  json::error_code error;
  const size_t read = parser.write(text, error);
  if (error)
    throw Error(
        concat("invalid JSON on line ", Lines(text).line_at(read) + 1, " (", error.message(), ')'));
  return parser.release();
}

std::optional<json::value> read_json_file(const fs::path& file) {
  constexpr size_t kLargestFile = size_t{16} << 20;
  std::error_code error;
  if (!fs::exists(file, error)) return std::nullopt;
  if (fs::file_size(file, error) > kLargestFile)
    throw Error("it is not a regular file of at most 16 MiB");
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) throw Error("it cannot be read");
  std::ostringstream content;
  content << stream.rdbuf();
  return parse_leniently(content.view());
}

}  // namespace ctxfold::text
