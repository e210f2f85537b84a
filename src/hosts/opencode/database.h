// OpenCode's own SQLite database, of either version. It is only read, and no file is made beside
// it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "hosts/recording.h"

struct sqlite3;

namespace ctxfold::hosts::opencode {

bool is_sqlite_file(const std::filesystem::path& file);
// Each release channel has a database of its own.
std::set<std::filesystem::path> databases_in(const std::filesystem::path& folder);

// Errors have a message that goes on from the file's name: "it is not…".
class Database {
 public:
  struct Session {
    std::string id, title, directory;
    int64_t updated_ms = 0;
  };

  explicit Database(const std::filesystem::path& file);

  // Oldest first, so that a conversation comes before its forks.
  std::vector<Session> sessions();
  bool has_session(const std::string& id);
  Recording read(const Session& session);
  size_t damaged_rows() const { return damaged_rows_; }

 private:
  using Row = std::vector<std::string>;

  std::vector<Row> query(const std::string& sql, const std::string& parameter = "");
  bool has_table(const std::string& name);
  // A subquery for these columns of the sessions of both versions.
  std::string all_sessions(const char* columns);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  size_t damaged_rows_ = 0;
};

}  // namespace ctxfold::hosts::opencode
