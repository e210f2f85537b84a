#include "store/schema.h"

#include <sqlite3.h>

#include "platform/files.h"
#include "store/headroom_import.h"
#include "store/upgrade.h"
#include "text/strings.h"

namespace ctxfold::store {
namespace {

// The first release's tables. A new store is made with these, and then upgraded like an old one.
constexpr int kFirstVersion = 3;
constexpr const char* kTables = R"sql(
CREATE TABLE originals (
  hash TEXT NOT NULL UNIQUE, tool TEXT NOT NULL, strategy TEXT NOT NULL, rule TEXT NOT NULL,
  reason TEXT NOT NULL, tokens_before INTEGER NOT NULL, tokens_after INTEGER NOT NULL,
  bytes INTEGER NOT NULL, first_number INTEGER NOT NULL, created_at INTEGER NOT NULL,
  view BLOB NOT NULL, content BLOB NOT NULL);
CREATE TABLE holds (
  hash TEXT NOT NULL, conversation TEXT NOT NULL, used_at INTEGER NOT NULL, ttl INTEGER NOT NULL,
  default_mode TEXT NOT NULL, max_chars INTEGER NOT NULL,
  PRIMARY KEY (hash, conversation)) WITHOUT ROWID;
CREATE INDEX holds_by_use ON holds (used_at);
CREATE TABLE conversations (
  id TEXT PRIMARY KEY, family TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE ledger (
  chain TEXT NOT NULL, conversation TEXT NOT NULL, decisions BLOB NOT NULL,
  PRIMARY KEY (chain, conversation)) WITHOUT ROWID;
CREATE TABLE departed (hash TEXT NOT NULL UNIQUE, cause TEXT NOT NULL);
CREATE TABLE counts (
  day TEXT NOT NULL, host TEXT NOT NULL, tool TEXT NOT NULL, strategy TEXT NOT NULL,
  name TEXT NOT NULL, value INTEGER NOT NULL,
  PRIMARY KEY (day, host, tool, strategy, name)) WITHOUT ROWID;
CREATE TABLE requests (
  at INTEGER NOT NULL, host TEXT NOT NULL, conversation TEXT NOT NULL,
  context_with INTEGER NOT NULL, context_without INTEGER NOT NULL, bill_with INTEGER NOT NULL,
  bill_without INTEGER NOT NULL, batch INTEGER NOT NULL, extra_turn INTEGER NOT NULL);
CREATE TABLE usage (entries INTEGER NOT NULL, bytes INTEGER NOT NULL, swept_at INTEGER NOT NULL);
INSERT INTO usage VALUES (0, 0, 0);
CREATE TRIGGER count_original AFTER INSERT ON originals BEGIN
  UPDATE usage SET entries = entries + 1, bytes = bytes + length(new.content) + length(new.view);
END;
CREATE TRIGGER uncount_original AFTER DELETE ON originals BEGIN
  UPDATE usage SET entries = entries - 1, bytes = bytes - length(old.content) - length(old.view);
END;
)sql";

enum class Found { kCurrent, kOlder, kNothing, kHeadroom };

Found inspect(Database& database) {
  Query found = database.query(
      "SELECT (SELECT user_version FROM pragma_user_version), count(*), "
      "count(*) FILTER (WHERE name = 'holds'), count(*) FILTER (WHERE name = 'ccr_entries') FROM "
      "sqlite_master");
  found.next();
  const int64_t version = found.number(0);
  if (version > kSchemaVersion) {
    database.fail(text::concat("its schema version, ", version, ", is newer than this release's ",
                               kSchemaVersion, "; upgrade ctxfold or set storage.path"));
  }
  if (version == kSchemaVersion && found.number(2) > 0) return Found::kCurrent;
  if (version == kFirstVersion && found.number(2) > 0) return Found::kOlder;
  if (version < kFirstVersion && found.number(3) > 0) return Found::kHeadroom;
  if (version != 0 || found.number(1) > 0)
    database.fail("it is another program's database; set storage.path");
  return Found::kNothing;
}

// On Windows they would be as open as their folder.
void restrict_side_files(const Database& database) {
  if (database.path().empty() || !platform::is_private(database.path())) return;
  for (const char* suffix : {"-wal", "-shm"})
    platform::restrict_to_owner(database.path().string() + suffix);
}

}  // namespace

void prepare_database(Database& database, std::chrono::milliseconds busy_timeout, int64_t now) {
  sqlite3_busy_timeout(database.handle(),
                       static_cast<int>(std::min<int64_t>(busy_timeout.count(), INT32_MAX)));
  // Closing must not write to a file that is refused, nor make a short run wait for the disk.
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  const Found found = inspect(database);
  database.run_script(
      "PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
      "PRAGMA journal_size_limit = 4194304");
  const bool is_new = found == Found::kNothing || found == Found::kHeadroom;
  if (is_new && !database.path().empty()) platform::restrict_to_owner(database.path());
  restrict_side_files(database);
  if (found ==
      Found::kNothing) {  // an empty file has nothing to lose, so no step waits for the disk
    database.run_script("PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL");
    database.choose_journal(is_new, busy_timeout);
    database.run_script("PRAGMA synchronous = NORMAL");
  }
  database.choose_journal(is_new, busy_timeout);
  if (found == Found::kCurrent) return;

  Transaction transaction(database);
  restrict_side_files(database);
  if (inspect(database) == Found::kCurrent) return;  // another process came first
  if (found != Found::kOlder) database.run_script(kTables);
  if (found == Found::kHeadroom) {
    import_headroom_entries(database, now);
    // Another connection still sees the old tables, and an import that fails leaves no copies.
    back_up_headroom_database(database.path());
  }
  upgrade_from_3(database, now);
  database.run_script(text::concat("PRAGMA user_version = ", kSchemaVersion));
  transaction.commit();
  // Lets the file shrink from now on. It needs the file to itself, and nothing depends on it.
  if (found == Found::kHeadroom)
    sqlite3_exec(database.handle(), "PRAGMA auto_vacuum = INCREMENTAL; VACUUM", nullptr, nullptr,
                 nullptr);
}

}  // namespace ctxfold::store
