#include "store/inventory.h"

namespace ctxfold::store {

size_t count_originals(Database& database) {
  return static_cast<size_t>(database.number("SELECT entries FROM usage"));
}

std::vector<Listed> list_originals(Database& database, const Selection& selection) {
  Query row = database.query(
      "SELECT hash, tool, strategy, conversation, bytes, tokens_before, tokens_after, "
      "max(used_at) AS last_use FROM originals JOIN holds USING (hash) "
      "WHERE (?1 = '' OR hash = ?1) AND (?2 OR conversation = ?3) "
      "GROUP BY hash HAVING last_use < ?4 ORDER BY last_use DESC, originals.rowid DESC",
      selection.hash, int64_t{selection.conversation ? 0 : 1},
      selection.conversation ? std::string_view(*selection.conversation) : "",
      selection.unused_since);
  std::vector<Listed> originals;
  while (row.next()) {
    originals.push_back({std::string(row.bytes(0)), std::string(row.bytes(1)),
                         std::string(row.bytes(2)), std::string(row.bytes(3)), row.count(4),
                         row.count(5), row.count(6), row.number(7)});
  }
  return originals;
}

void erase_originals(Database& database, const std::vector<Listed>& originals) {
  Transaction transaction(database);
  database.run("CREATE TEMP TABLE erased (hash TEXT PRIMARY KEY)");
  for (const Listed& original : originals)
    database.run("INSERT OR IGNORE INTO erased VALUES (?)", original.hash);
  database.run_script(
      "DELETE FROM ledger WHERE conversation IN "
      "(SELECT conversation FROM holds WHERE hash IN erased);"
      "DELETE FROM holds WHERE hash IN erased;"
      "DELETE FROM originals WHERE hash IN erased;"
      "INSERT OR REPLACE INTO departed SELECT hash, 'deleted' FROM erased;"
      "DROP TABLE erased");
  transaction.commit();
}

void erase_content(Database& database) {
  Transaction transaction(database);
  database.run_script(
      "INSERT OR REPLACE INTO departed SELECT hash, 'deleted' FROM originals;"
      "DELETE FROM holds; DELETE FROM originals; DELETE FROM ledger; DELETE FROM conversations");
  transaction.commit();
}

bool scrub(Database& database) {
  database.run("PRAGMA incremental_vacuum");
  return database.number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
}

std::optional<size_t> tokens_before_folding(Database& database, std::string_view hash) {
  Query row = database.query("SELECT tokens_before FROM originals WHERE hash = ?", hash);
  // Entries taken over from another program have no count.
  return row.next() && row.count(0) > 0 ? std::optional(row.count(0)) : std::nullopt;
}

}  // namespace ctxfold::store
