// The store's tables. docs/store-format.md describes them.
#include <boost/locale/encoding_utf.hpp>
#include <cstring>

#include "platform/files.h"
#include "store/store.h"
#include "text/digest.h"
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

// The ledger gets row ids: a search among large rows that are their own index reads them whole.
constexpr const char* kChangesIn4 = R"sql(
ALTER TABLE ledger RENAME TO old_ledger;
CREATE TABLE ledger (
  chain TEXT NOT NULL, conversation TEXT NOT NULL, decisions BLOB NOT NULL,
  UNIQUE (chain, conversation));
INSERT INTO ledger SELECT * FROM old_ledger;
DROP TABLE old_ledger;
ALTER TABLE holds ADD COLUMN project TEXT NOT NULL DEFAULT '';
CREATE INDEX holds_by_project ON holds (project, used_at) WHERE project <> '';
ALTER TABLE conversations ADD COLUMN used_at INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER recount_original AFTER UPDATE OF view ON originals BEGIN
  UPDATE usage SET bytes = bytes + length(new.view) - length(old.view);
END;
UPDATE usage SET bytes = bytes +
  (SELECT ifnull(sum(length(chain) + length(conversation) + length(decisions)), 0) FROM ledger);
CREATE TRIGGER count_entry AFTER INSERT ON ledger BEGIN
  UPDATE usage
  SET bytes = bytes + length(new.chain) + length(new.conversation) + length(new.decisions);
END;
CREATE TRIGGER recount_entry AFTER UPDATE ON ledger BEGIN
  UPDATE usage SET bytes = bytes + length(new.decisions) - length(old.decisions);
END;
CREATE TRIGGER uncount_entry AFTER DELETE ON ledger BEGIN
  UPDATE usage
  SET bytes = bytes - length(old.chain) - length(old.conversation) - length(old.decisions);
END;
CREATE TABLE conversation_counts (
  conversation TEXT NOT NULL, day TEXT NOT NULL, host TEXT NOT NULL, model TEXT NOT NULL,
  name TEXT NOT NULL, value INTEGER NOT NULL,
  PRIMARY KEY (conversation, day, host, model, name)) WITHOUT ROWID;
CREATE TABLE titles (
  conversation TEXT PRIMARY KEY, title TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE models_seen (
  host TEXT NOT NULL, model TEXT NOT NULL, reach TEXT NOT NULL, priced INTEGER NOT NULL,
  seen_at INTEGER NOT NULL, PRIMARY KEY (host, model)) WITHOUT ROWID;
)sql";

void upgrade_from_3(Database& database, int64_t now) {
  database.run_script(kChangesIn4);
  // Schema 3 did not record which call a view was made for, so each of its views is one anywhere.
  Query row = database.query(
      "SELECT hash, view, conversation FROM originals JOIN holds USING (hash) "
      "WHERE strategy NOT IN ('pointer', 'history') GROUP BY hash HAVING max(used_at)");
  for (std::string_view hash, view, conversation; row.next(hash, view, conversation);) {
    database.run("INSERT OR IGNORE INTO ledger VALUES (?, ?, x'')",
                 view_key(kAnyCall, unpack(view).value_or(""), hash), conversation);
  }
  database.run_script(
      "INSERT OR IGNORE INTO conversations SELECT conversation, conversation, max(used_at + ttl), "
      "0 FROM holds GROUP BY conversation");
  database.run("UPDATE conversations SET used_at = ?", now);
}

// No large row is rewritten, so a full store takes one pass over its ledger.
constexpr const char* kChangesIn5 = R"sql(
ALTER TABLE originals ADD COLUMN subject TEXT NOT NULL DEFAULT '';
ALTER TABLE holds ADD COLUMN only_copy INTEGER NOT NULL DEFAULT 1;
DROP INDEX holds_by_use;
CREATE INDEX holds_by_use ON holds (only_copy, used_at);
CREATE INDEX holds_by_end ON holds (used_at + ttl) WHERE ttl > 0;
CREATE INDEX holds_by_conversation ON holds (conversation);
CREATE INDEX ledger_by_conversation ON ledger (conversation);
ALTER TABLE conversations ADD COLUMN parent TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN transcript TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN title TEXT NOT NULL DEFAULT '';
CREATE INDEX conversations_by_family ON conversations (family, transcript);
CREATE INDEX conversations_by_end ON conversations (expires_at);
INSERT INTO conversations (id, family, expires_at, title)
  SELECT conversation, conversation, expires_at, title FROM titles WHERE true
  ON CONFLICT DO UPDATE SET title = excluded.title;
DROP TABLE titles;
CREATE TABLE switches (conversation TEXT PRIMARY KEY, is_on INTEGER NOT NULL) WITHOUT ROWID;
)sql";

// Schema 4 had the user's switch in the ledger.
void upgrade_from_4(Database& database) {
  database.run_script(kChangesIn5);
  for (const std::string& id : database.query("SELECT id FROM conversations").rows<std::string>()) {
    database.run(
        "INSERT OR IGNORE INTO switches SELECT ?2, 0 FROM ledger "
        "WHERE chain = ?1 AND length(decisions) > 0",
        text::digest_of_fields({"folding", id}), id);
  }
}

// opencode-headroom keeps text as UTF-16LE blobs.
std::string from_headroom(std::string_view bytes, bool is_blob) {
  if (!is_blob) return std::string(bytes);
  std::u16string units(bytes.size() / 2, u'\0');
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  return boost::locale::conv::utf_to_utf<char>(units);
}

void back_up_headroom_database(const std::filesystem::path& path) {
  std::string backup = path.string() + ".headroom-backup";
  for (int number = 2; std::filesystem::exists(backup); ++number)
    backup = text::concat(path.string(), ".headroom-backup-", number);
  try {
    const Database private_empty_file(backup);
    Database(path).run("VACUUM INTO ?", backup);
  } catch (const Error&) {
    std::error_code error;
    std::filesystem::remove(
        backup, error);  // or each try on a full disk would leave another part of a copy
    throw;
  }
}

// Moves the live entries of its database into ctxfold's tables, in the caller's transaction, and
// leaves a copy of the old database at PATH.headroom-backup.
void take_over_from_headroom(Database& database, int64_t now) {
  // Its first schema has no retrieve defaults.
  if (database.number("SELECT count(*) FROM pragma_table_info('ccr_entries') WHERE name = "
                      "'retrieve_default_mode'") == 0) {
    database.run_script(
        "ALTER TABLE ccr_entries ADD COLUMN retrieve_default_mode;"
        "ALTER TABLE ccr_entries ADD COLUMN retrieve_default_max_chars");
  }
  Query old = database.query(
      "SELECT lower(hash), tool, strategy, original_tokens, compressed_tokens, created_at, "
      "compressed_content, original_content, typeof(original_content) = 'blob' FROM ccr_entries "
      "WHERE expires_at > ? ORDER BY id DESC",
      now);
  std::string_view hash, tool, strategy, view, content;
  int64_t before = 0, after = 0, created_at = 0;
  bool is_blob = false;
  while (old.next(hash, tool, strategy, before, after, created_at, view, content, is_blob)) {
    const std::string original = from_headroom(content, is_blob);
    database.run(
        "INSERT OR IGNORE INTO originals VALUES (?, ?, ?, '', 'imported from opencode-headroom', "
        "?, ?, ?, 1, ?, ?, ?)",
        hash, tool, strategy, before, after, original.size(), created_at,
        Blob{pack(from_headroom(view, is_blob))}, Blob{pack(original)});
  }
  database.run(
      "INSERT OR REPLACE INTO holds SELECT lower(hash), session_id, ?1, expires_at - created_at, "
      "ifnull(retrieve_default_mode, ''), ifnull(retrieve_default_max_chars, 0) FROM ccr_entries "
      "WHERE expires_at > ?1",
      now);
  database.run_script("DROP TABLE ccr_entries; DROP TABLE IF EXISTS ccr_hash_history");
  // Another connection still sees the old tables, and an import that fails leaves no copies.
  back_up_headroom_database(database.path());
}

enum class Found { kCurrent, kOlder, kNothing, kHeadroom };

Found inspect(Database& database) {
  Query found = database.query(
      "SELECT (SELECT user_version FROM pragma_user_version), count(*), "
      "count(*) FILTER (WHERE name = 'holds'), count(*) FILTER (WHERE name = 'ccr_entries') FROM "
      "sqlite_master");
  int64_t version = 0;
  bool has_tables = false, is_ours = false, is_headrooms = false;
  found.next(version, has_tables, is_ours, is_headrooms);
  if (version > kSchemaVersion) {
    database.fail(text::concat("its schema version, ", version, ", is newer than this release's ",
                               kSchemaVersion, "; upgrade ctxfold or set storage.path"));
  }
  if (version == kSchemaVersion && is_ours) return Found::kCurrent;
  if (version >= kFirstVersion && is_ours) return Found::kOlder;
  if (version < kFirstVersion && is_headrooms) return Found::kHeadroom;
  if (version != 0 || has_tables)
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

void Store::prepare_database(Database& database, int64_t now) {
  // Closing must not write to a file that is refused, nor make a short run wait for the disk.
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  Found found = inspect(database);
  // The log keeps the size that a burst of writes needs, since growing it again slows each commit.
  database.run_script(
      "PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
      "PRAGMA journal_size_limit = 16777216");
  const bool is_new = found == Found::kNothing || found == Found::kHeadroom;
  if (is_new && !database.path().empty()) platform::restrict_to_owner(database.path());
  restrict_side_files(database);
  const bool on_network = !database.path().empty() && platform::is_on_network(database.path());
  // An empty file has nothing to lose, so no step waits for the disk.
  if (found == Found::kNothing) {
    database.run_script("PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL");
    database.choose_journal(is_new, on_network);
    database.run_script("PRAGMA synchronous = NORMAL");
  }
  database.choose_journal(is_new, on_network);
  if (found == Found::kCurrent) return;

  Transaction transaction(database);
  restrict_side_files(database);
  found = inspect(database);  // another process may have come first
  if (found == Found::kCurrent) return;
  if (found != Found::kOlder) database.run_script(kTables);
  if (found == Found::kHeadroom) take_over_from_headroom(database, now);
  if (database.number("PRAGMA user_version") <= kFirstVersion) upgrade_from_3(database, now);
  upgrade_from_4(database);
  database.run_script(text::concat("PRAGMA user_version = ", kSchemaVersion));
  transaction.commit();
  // Lets the file shrink from now on. It needs the file to itself, and nothing depends on it.
  if (found == Found::kHeadroom)
    sqlite3_exec(database.handle(), "PRAGMA auto_vacuum = INCREMENTAL; VACUUM", nullptr, nullptr,
                 nullptr);
}

}  // namespace ctxfold::store
