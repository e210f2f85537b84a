#include "store/upgrade.h"

#include "store/packing.h"
#include "store/view_key.h"

namespace ctxfold::store {
namespace {

// The ledger gets row ids, since a search among large rows that are their own index reads them
// whole.
constexpr const char* kChanges = R"sql(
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

// Schema 3 did not record which call a view was made for, so each of its views is one anywhere.
void record_views(Database& database) {
  for (Query row = database.query(
           "SELECT hash, view, conversation FROM originals JOIN holds USING (hash) "
           "WHERE strategy NOT IN ('pointer', 'history') GROUP BY hash HAVING max(used_at)");
       row.next();) {
    const std::string view = unpack(row.bytes(1)).value_or("");
    database.run("INSERT OR IGNORE INTO ledger VALUES (?, ?, x'')",
                 view_key(kAnyCall, view, row.bytes(0)), row.bytes(2));
  }
}

}  // namespace

void upgrade_from_3(Database& database, int64_t now) {
  database.run_script(kChanges);
  record_views(database);
  database.run_script(
      "INSERT OR IGNORE INTO conversations SELECT conversation, conversation, max(used_at + ttl), "
      "0 "
      "FROM holds GROUP BY conversation");
  database.run("UPDATE conversations SET used_at = ?", now);
}

}  // namespace ctxfold::store
