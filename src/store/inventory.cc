// The store as its owner sees it.
#include <algorithm>

#include "store/store.h"

namespace ctxfold::store {

std::vector<ListedOriginal> Store::list(const OriginalFilter& filter) {
  Query row = database_.query(
      "SELECT hash, tool, strategy, conversation, bytes, tokens_before, tokens_after, "
      "max(used_at) AS last_use, subject FROM originals JOIN holds USING (hash) "
      "WHERE hash >= ?1 AND hash < ?1 || '~' AND (?2 OR conversation = ?3) "
      "GROUP BY hash HAVING last_use < ?4 ORDER BY last_use DESC, originals.rowid DESC",
      filter.hash, !filter.conversation,
      filter.conversation ? std::string_view(*filter.conversation) : "", filter.unused_since);
  return row.rows<ListedOriginal>();
}

StoreTotals Store::totals(std::optional<std::string_view> conversation) {
  // One statement for both would use neither the index nor the table's own order.
  constexpr const char* kOfAll =
      "SELECT count(*), sum(bytes), sum(length(content) + length(view)), sum(tokens_before), "
      "sum(tokens_after) FROM originals";
  constexpr const char* kOfOne =
      "SELECT count(*), sum(bytes), sum(length(content) + length(view)), sum(tokens_before), "
      "sum(tokens_after) FROM holds JOIN originals USING (hash) "
      "WHERE conversation = ? AND (ttl = 0 OR used_at + ttl > ?)";
  Query sums =
      conversation ? database_.query(kOfOne, *conversation, clock_()) : database_.query(kOfAll);
  return sums.rows<StoreTotals>().at(0);
}

Purged Store::purge(const Purge& purge) {
  const auto entries = [&] { return database_.number("SELECT entries FROM usage"); };
  const int64_t before = entries();
  Transaction transaction(database_);
  if (purge.conversation) erase(*purge.conversation);
  database_.run("CREATE TEMP TABLE erased (hash TEXT PRIMARY KEY)");
  for (const std::string& hash : purge.hashes)
    database_.run("INSERT OR IGNORE INTO erased VALUES (?)", hash);
  // Folded turns and the ledger may hold a copy. Text that goes only for its age takes nothing from
  // a conversation that is still in use.
  if (purge.unused_since <= 0) {
    database_.run(
        "INSERT OR IGNORE INTO erased SELECT hash FROM holds JOIN originals USING (hash) WHERE "
        "strategy = ? AND conversation IN (SELECT conversation FROM holds WHERE hash IN erased)",
        std::string_view(kRecordStrategy));
    database_.run(
        "DELETE FROM ledger WHERE conversation IN "
        "(SELECT conversation FROM holds WHERE hash IN erased)");
  }
  if (purge.content) {
    database_.run_script(
        "INSERT OR IGNORE INTO erased SELECT hash FROM originals;"
        "DELETE FROM ledger; DELETE FROM conversations");
  }
  database_.run_script(
      "DELETE FROM holds WHERE hash IN erased;"
      "DELETE FROM originals WHERE hash IN erased;"
      "INSERT OR REPLACE INTO departed SELECT hash, 'deleted' FROM erased;"
      "DROP TABLE erased");
  database_.run(
      "DELETE FROM ledger WHERE conversation IN (SELECT id FROM conversations WHERE used_at < ?)",
      purge.unused_since);
  database_.run("UPDATE conversations SET title = '' WHERE used_at < ?", purge.unused_since);
  if (purge.counts) {
    database_.run_script(
        "DELETE FROM counts; DELETE FROM conversation_counts; DELETE FROM requests;"
        "UPDATE conversations SET title = ''; DELETE FROM models_seen");
  }
  transaction.commit();
  erased_ = true;
  next_scrub_ = 0;
  while (give_space_back()) {
  }
  return {static_cast<size_t>(std::max<int64_t>(before - entries(), 0)), !erased_};
}

bool Store::knows(std::string_view conversation) {
  return database_.number(
             "SELECT 1 FROM conversations WHERE id = ?1 UNION ALL "
             "SELECT 1 FROM switches WHERE conversation = ?1 UNION ALL "
             "SELECT 1 FROM conversation_counts WHERE conversation = ?1",
             conversation) != 0;
}

StoreHealth Store::check() {
  Query row = database_.query(
      "SELECT (SELECT quick_check = 'ok' FROM pragma_quick_check), sqlite_version(), journal_mode "
      "FROM pragma_journal_mode");
  return row.rows<StoreHealth>().at(0);
}

}  // namespace ctxfold::store
