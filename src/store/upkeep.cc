// How originals leave the store, and how its files give the space back.
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "store/lock_wait.h"
#include "store/sqlite_store.h"

namespace ctxfold::store {
namespace {

using Status = Lookup::Status;

constexpr int64_t kSweepIntervalMs = 10 * 60 * 1000;
constexpr int64_t kDeparturesRemembered = 10'000;

constexpr std::array<std::pair<Status, std::string_view>, 4> kCauses{
    {{Status::kExpired, "expired"},
     {Status::kEvicted, "evicted"},
     {Status::kDeleted, "deleted"},
     {Status::kDamaged, "damaged"}}};

std::string_view cause_name(Status cause) {
  return std::ranges::find(kCauses, cause, &std::pair<Status, std::string_view>::first)->second;
}

}  // namespace

Status SqliteStore::why_missing(std::string_view hash) {
  Query departure = database_.query("SELECT cause FROM departed WHERE hash = ?", hash);
  if (!departure.next()) return Status::kUnknown;
  const auto cause =
      std::ranges::find(kCauses, departure.bytes(0), &std::pair<Status, std::string_view>::second);
  return cause == kCauses.end() ? Status::kUnknown : cause->first;
}

void SqliteStore::erase_if_unheld(std::string_view hash, Status cause) {
  if (database_.run("DELETE FROM originals WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM holds "
                    "WHERE hash = ?1)",
                    hash) == 0)
    return;
  database_.run("INSERT OR REPLACE INTO departed VALUES (?, ?)", hash, cause_name(cause));
  database_.run("DELETE FROM departed WHERE rowid <= last_insert_rowid() - ?",
                kDeparturesRemembered);
  erased_ = true;
}

void SqliteStore::erase_holds(Query erased_hashes, Status cause) {
  std::vector<std::string> hashes;
  while (erased_hashes.next()) hashes.emplace_back(erased_hashes.bytes(0));
  for (const std::string& hash : hashes) erase_if_unheld(hash, cause);
}

void SqliteStore::evict(std::string_view keeping) {
  const auto cap = [](size_t limit) { return std::min<size_t>(limit, INT64_MAX); };
  while (database_.number("SELECT entries > 1 AND (entries > ? OR bytes > ?) FROM usage",
                          cap(limits_.max_entries), cap(limits_.max_bytes)) != 0) {
    std::string hash;
    {
      Query oldest = database_.query(
          "DELETE FROM holds WHERE (hash, conversation) = "
          "(SELECT hash, conversation FROM holds WHERE hash <> ? ORDER BY used_at LIMIT 1) "
          "RETURNING hash",
          keeping);
      if (!oldest.next()) return;
      hash = oldest.bytes(0);
    }
    erase_if_unheld(hash, Status::kEvicted);
  }
}

void SqliteStore::sweep() {
  const int64_t now = clock_();
  if (now < next_sweep_) return;
  const int64_t last_sweep = database_.number("SELECT swept_at FROM usage");
  if (last_sweep <= now && now < last_sweep + kSweepIntervalMs) {
    next_sweep_ = last_sweep + kSweepIntervalMs;
    return;
  }
  Transaction transaction(database_);
  erase_holds(database_.query("DELETE FROM holds WHERE used_at + ttl <= ? RETURNING hash", now),
              Status::kExpired);
  if (database_.run("DELETE FROM conversations WHERE expires_at <= ?", now) > 0) {
    database_.run("DELETE FROM ledger WHERE conversation NOT IN (SELECT id FROM conversations)");
  }
  database_.run("UPDATE usage SET swept_at = ?", now);
  transaction.commit();
}

bool SqliteStore::scrub() {
  database_.run("PRAGMA incremental_vacuum");
  return database_.number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
}

void SqliteStore::tidy() {
  // What another process keeps from being done now is left for the next call.
  const LockWait wait(database_, {}, limits_.busy_timeout);
  sweep();
  // Erased text stays in the write-ahead log until that is emptied.
  if (erased_) erased_ = !scrub();
  database_.checkpoint_if_due();
}

// Each process that opens the store alone reads the whole write-ahead log, and then appends to it.
// Among short runs, it would never be emptied.
SqliteStore::~SqliteStore() {
  constexpr uintmax_t kLongestLog = uintmax_t{1} << 20;
  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(database_.path().string() + "-wal", error);
  if (error || bytes <= kLongestLog || database_.has_moved()) return;
  sqlite3_busy_timeout(database_.handle(), 0);
  sqlite3_wal_checkpoint_v2(database_.handle(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                            nullptr);
}

}  // namespace ctxfold::store
