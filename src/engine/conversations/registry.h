#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace ctxfold::engine {

// The parts that ctxlite_compact was asked to fold, in the file where ctxlite keeps them. A missing
// or damaged file holds none, and an entry lapses after 30 days.
class Registry {
 public:
  // With an empty path, the list lasts as long as this object.
  explicit Registry(std::filesystem::path path) : path_(std::move(path)) {}

  std::set<std::string> parts_of(const std::string& conversation);
  // Throws Error if the file cannot be written.
  void add(const std::string& conversation, std::set<std::string> parts);

 private:
  struct Entry {
    std::set<std::string> parts;
    int64_t compacted_at = 0;
  };

  void reload_if_changed();

  std::mutex mutex_;
  std::filesystem::path path_;
  std::filesystem::file_time_type loaded_ = std::filesystem::file_time_type::min();
  std::map<std::string, Entry> entries_;
};

}  // namespace ctxfold::engine
