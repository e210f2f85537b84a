// A thin owner of an SQLite connection. Every failure throws an Error that names the file.
#pragma once

#include <sqlite3.h>

#include <algorithm>
#include <boost/pfr/core.hpp>
#include <boost/scope/scope_exit.hpp>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <future>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

namespace ctxfold::store {

struct Blob {
  std::string_view bytes;
};

class Database;

// One run of a prepared statement. Bound text must outlive it.
class Query {
 public:
  Query(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}
  ~Query() { sqlite3_reset(statement_); }
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;

  // Reads the next row into variables, of which a struct takes a column for each member. A
  // string_view lasts until the next call. False at the end, and then they stay as they are.
  bool next(auto&... targets) {
    if (!step()) return false;
    (take(targets), ...);
    return true;
  }

  // All further rows.
  template <typename Row>
  std::vector<Row> rows() {
    std::vector<Row> all;
    for (Row row; next(row);) all.push_back(std::move(row));
    return all;
  }

 private:
  bool step();

  template <typename Target>
  void take(Target& target) {
    if constexpr (std::is_integral_v<Target>) {
      target = static_cast<Target>(sqlite3_column_int64(statement_, column_++));
    } else if constexpr (std::is_aggregate_v<Target>) {
      boost::pfr::for_each_field(target, [&](auto& member) { take(member); });
    } else {
      const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
      const auto size = static_cast<size_t>(sqlite3_column_bytes(statement_, column_++));
      target = data == nullptr ? "" : std::string_view(data, size);
    }
  }

  Database& database_;
  sqlite3_stmt* statement_;
  int column_ = 0;
};

class Database {
 public:
  // An empty path opens a database in memory. A new file and its folders are for the owner alone.
  explicit Database(const std::filesystem::path& path);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  // `sql` must be a literal: the prepared statement is cached by its address.
  Query query(const char* sql, const auto&... values) {
    sqlite3_stmt* statement = prepare(sql);
    [[maybe_unused]] int index = 0;
    if (((bind(statement, ++index, values) != SQLITE_OK) || ...)) fail();
    return {*this, statement};
  }

  // Returns how many rows changed.
  size_t run(const char* sql, const auto&... values) {
    for (Query rows = query(sql, values...); rows.next();) {
    }
    return static_cast<size_t>(sqlite3_changes(connection_));
  }

  // The first column of the first row; 0 if there is none.
  int64_t number(const char* sql, const auto&... values) {
    int64_t first = 0;
    query(sql, values...).next(first);
    return first;
  }

  void run_script(const std::string& sql);
  [[noreturn]] void fail(std::string_view cause = {}) const;

  // Call it once the file is known to be a store, outside a transaction. A new store gets a
  // write-ahead log, unless it is on a network: the log's index is shared memory, which two
  // machines cannot share. There, any store gets a rollback journal, which needs only file locks.
  // It keeps that when opened locally, since the machine that serves the files sees no network.
  void choose_journal(bool is_new, bool on_network);

  void set_lock_wait(std::chrono::milliseconds wait);
  // Waits at most `wait` for another writer, for as long as the result lives.
  [[nodiscard]] auto shorten_lock_wait(std::chrono::milliseconds wait) {
    const std::chrono::milliseconds usual = lock_wait_;
    set_lock_wait(std::min(wait, usual));
    return boost::scope::scope_exit([this, usual] { set_lock_wait(usual); });
  }

  // Copies a long write-ahead log back, on a thread of its own, since that waits for the disk. A
  // commit does it only if the log has grown far longer. After a failure it is due again.
  void checkpoint_if_due();
  // Copies all of the log back, and empties it. False if another connection is in the way.
  bool empty_log();

  // Whether the path no longer leads to the file that is open.
  bool has_moved();

  const std::filesystem::path& path() const { return path_; }
  sqlite3* handle() { return connection_; }

 private:
  sqlite3_stmt* prepare(const char* sql);
  static int bind(sqlite3_stmt* statement, int index, std::string_view text) {
    const char* data = text.empty() ? "" : text.data();
    return sqlite3_bind_text64(statement, index, data, text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  static int bind(sqlite3_stmt* statement, int index, Blob blob) {
    const char* data = blob.bytes.empty() ? "" : blob.bytes.data();
    return sqlite3_bind_blob64(statement, index, data, blob.bytes.size(), SQLITE_STATIC);
  }
  static int bind(sqlite3_stmt* statement, int index, std::integral auto number) {
    return sqlite3_bind_int64(statement, index, static_cast<int64_t>(number));
  }

  std::filesystem::path path_;
  sqlite3* connection_ = nullptr;
  std::chrono::milliseconds lock_wait_{0};
  int log_pages_ = 0;
  std::future<void> checkpoint_;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

// Takes the write lock at once, and rolls back unless committed. Within another, it does nothing.
class Transaction {
 public:
  explicit Transaction(Database& database);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Database& database_;
  bool open_;
};

}  // namespace ctxfold::store
