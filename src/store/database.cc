#include "store/database.h"

#include <system_error>
#include <thread>
#include <utility>

#include "ctxfold/ctxfold.h"
#include "platform/files.h"
#include "text/strings.h"

namespace ctxfold::store {
namespace {

namespace fs = std::filesystem;

// Pages in the write-ahead log at which it is copied back: when idle, and at the latest.
constexpr int kPagesOfLongLog = 900;
constexpr int kMostPagesOfLog = 4000;

// SQLite's last error, with its cause or its remedy where the message alone gives neither.
std::string explain_error(sqlite3* connection) {
  const std::string_view message = sqlite3_errmsg(connection);
  switch (sqlite3_errcode(connection)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return text::concat(message,
                          "; move it away with its -wal and -shm files, and a new store is made");
    case SQLITE_BUSY:
      return text::concat(message, " by another process for longer than storage.busyTimeoutMs");
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      if (const int cause = sqlite3_system_errno(connection); cause != 0)
        return text::concat(message, " (", std::system_category().message(cause), ')');
      [[fallthrough]];
    default:
      return std::string(message);
  }
}

}  // namespace

bool Query::step() {
  column_ = 0;
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.fail();
  return status == SQLITE_ROW;
}

Database::Database(const fs::path& path) : path_(path) {
  std::error_code error;
  // Closing any descriptor of a file drops this process's locks on it, so an existing one is left
  // to SQLite, which also gives its side files the mode of the main one.
  if (!path.empty() && !fs::exists(path, error)) {
    error = platform::make_private_folders(path.parent_path());
    if (!error) error = platform::write_private_file(path, "", platform::Writing::kNew);
    if (error && error != std::errc::file_exists) fail(error.message());
  }
  const std::string name = path.empty() ? ":memory:" : path.string();
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
  if (const int status = sqlite3_open_v2(name.c_str(), &connection_, flags, nullptr);
      status != SQLITE_OK) {
    sqlite3_close(connection_);
    fail(sqlite3_errstr(status));
  }
  const auto after_commit = [](void* self, sqlite3* connection, const char* name, int pages) {
    const bool is_copied =
        pages >= kMostPagesOfLog && sqlite3_wal_checkpoint(connection, name) == SQLITE_OK;
    static_cast<Database*>(self)->log_pages_ = is_copied ? 0 : pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(connection_, after_commit, this);
}

void Database::set_lock_wait(std::chrono::milliseconds wait) {
  lock_wait_ = wait;
  sqlite3_busy_timeout(connection_, static_cast<int>(std::min<int64_t>(wait.count(), INT32_MAX)));
}

void Database::choose_journal(bool is_new, bool on_network) {
  if (!is_new && !on_network) return;
  const char* change = on_network ? "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL"
                                  : "PRAGMA journal_mode = WAL";
  // SQLite does not wait for the lock that this switch takes.
  const auto deadline = std::chrono::steady_clock::now() + lock_wait_;
  for (;;) {
    const int status = sqlite3_exec(connection_, change, nullptr, nullptr, nullptr);
    if (status == SQLITE_OK) return;
    if (status != SQLITE_BUSY || std::chrono::steady_clock::now() >= deadline) fail();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void Database::checkpoint_if_due() {
  const bool is_under_way = checkpoint_.valid() && checkpoint_.wait_for(std::chrono::seconds(0)) !=
                                                       std::future_status::ready;
  if (is_under_way || std::exchange(log_pages_, 0) < kPagesOfLongLog || has_moved()) return;
  checkpoint_ = std::async(std::launch::async, [name = path_.string()] {
    sqlite3* other = nullptr;
    if (sqlite3_open_v2(name.c_str(), &other, SQLITE_OPEN_READWRITE, nullptr) == SQLITE_OK)
      sqlite3_exec(other, "PRAGMA wal_checkpoint", nullptr, nullptr, nullptr);
    sqlite3_close(other);
  });
}

bool Database::empty_log() {
  checkpoint_ = {};  // waits for it
  return sqlite3_wal_checkpoint_v2(connection_, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                   nullptr) == SQLITE_OK;
}

Database::~Database() {
  checkpoint_ = {};
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Database::fail(std::string_view cause) const {
  throw Error(text::concat("cannot use the store ", path_.empty() ? "in memory" : path_.string(),
                           ": ", cause.empty() ? explain_error(connection_) : std::string(cause)));
}

bool Database::has_moved() {
  int moved = 0;
  sqlite3_file_control(connection_, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

void Database::run_script(const std::string& sql) {
  if (sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

sqlite3_stmt* Database::prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr && sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                                 &statement, nullptr) != SQLITE_OK) {
    fail();
  }
  return statement;
}

Transaction::Transaction(Database& database)
    : database_(database), open_(sqlite3_get_autocommit(database.handle()) != 0) {
  if (open_) database_.run("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (open_) sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  if (open_) database_.run("COMMIT");
  open_ = false;
}

}  // namespace ctxfold::store
