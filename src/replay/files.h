// From the paths that a user names to JSON values.
#pragma once

#include <boost/json/value.hpp>
#include <filesystem>
#include <string>
#include <vector>

namespace ctxfold::replay {

inline constexpr size_t kLargestRecording = size_t{512} << 20;

// Each file once: those named, and below each folder those that end in .json, .jsonl, .ndjson, .zst
// or .zstd, in order of name.
std::vector<std::filesystem::path> find_recordings(const std::vector<std::string>& paths);

struct JsonValues {
  std::vector<boost::json::value> values;
  bool torn = false;  // one more was begun, as in a log that is still being written
};

// These throw an Error whose message goes on from the file's name: "it is not…".
// A file that ends in .zst or .zstd is decompressed.
std::string read_bytes(const std::filesystem::path& file);
// One JSON value, or several in a row.
JsonValues parse_values(std::string text);

}  // namespace ctxfold::replay
