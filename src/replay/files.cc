#include "replay/files.h"

#include <zstd.h>

#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/stream_parser.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <set>

#include "ctxfold/ctxfold.h"
#include "formats/json_spans.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

constexpr size_t kChunk = size_t{1} << 17;

bool has_extension(const fs::path& file, std::string_view extensions) {
  return text::is_one_of(text::lowercase(file.extension().string()), extensions);
}

void check_size(uintmax_t bytes) {
  if (bytes > kLargestRecording) throw Error("it is larger than the limit of 512 MiB");
}

// dsh appends a frame for each write, so the last may be unfinished.
std::string decompress(std::string_view frames) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  std::string bytes;
  std::string chunk(kChunk, '\0');
  ZSTD_inBuffer input{frames.data(), frames.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
    const size_t status = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(status) != 0)
      throw Error(text::concat("it cannot be decompressed: ", ZSTD_getErrorName(status)));
    check_size(bytes.append(chunk, 0, output.pos).size());
    more = input.pos < input.size || output.pos == output.size;
  }
  return bytes;
}

}  // namespace

std::vector<fs::path> find_recordings(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    std::set<fs::path> found;
    if (!fs::is_directory(path, error)) {
      found.emplace(path);
    } else {
      for (const fs::directory_entry& entry :
           fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
        if (has_extension(entry, ".json .jsonl .ndjson .zst .zstd") && entry.is_regular_file(error))
          found.insert(entry);
      }
    }
    for (const fs::path& file : found) {
      const fs::path real = fs::canonical(file, error);
      if (seen.insert(error ? file : real).second) files.push_back(file);
    }
  }
  return files;
}

std::string read_bytes(const fs::path& file) {
  std::error_code error;
  if (const uintmax_t size = fs::file_size(file, error); !error) check_size(size);
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  for (std::string chunk(kChunk, '\0'); stream;) {
    stream.read(chunk.data(), kChunk);
    check_size(bytes.append(chunk, 0, static_cast<size_t>(stream.gcount())).size());
  }
  if (!stream.eof()) throw Error(text::concat("it cannot be read: ", std::strerror(errno)));
  return has_extension(file, ".zst .zstd") ? decompress(bytes) : bytes;
}

JsonValues parse_values(std::string text) {
  if (text::contains(std::string_view(text).substr(0, 4), std::string_view("\0", 1)))
    throw Error("it is not UTF-8 text; save it as UTF-8, not UTF-16");
  text = formats::without_lone_surrogates(std::move(text));
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  options.max_depth = 256;
  json::stream_parser parser({}, options);
  const json::storage_ptr memory = json::make_shared_resource<json::monotonic_resource>();
  JsonValues read;
  for (std::string_view rest = text::trim_left(text::without_bom(text)); !rest.empty();) {
    parser.reset(memory);
    json::error_code error;
    rest.remove_prefix(parser.write_some(rest, error));
    if (error) {
      const size_t line = text::Lines(text).line_at(text.size() - std::max<size_t>(rest.size(), 1));
      throw Error(
          text::concat("it is not valid JSON on line ", line + 1, " (", error.message(), ')'));
    }
    if (!parser.done()) parser.finish(error);
    read.torn = error.failed();
    if (read.torn) break;
    read.values.push_back(parser.release());
  }
  if (read.values.empty()) throw Error(read.torn ? "its JSON is cut short" : "it is empty");
  return read;
}

}  // namespace ctxfold::replay
