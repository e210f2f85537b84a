#include <algorithm>

#include "platform/clock.h"
#include "store/lock_wait.h"
#include "store/sqlite_store.h"

namespace ctxfold::store {
namespace {

constexpr int64_t kKeptMs = int64_t{400} * 24 * 3600 * 1000;
constexpr int64_t kRequestsKept = 10'000;
constexpr int64_t kRequestsDroppedAtOnce = 500;  // so that most writes touch only the last page

}  // namespace

void SqliteStore::add_counts(const Counts& counts, const std::vector<RequestRecord>& requests,
                             std::chrono::milliseconds patience) {
  const LockWait wait(database_, std::min(patience, limits_.busy_timeout), limits_.busy_timeout);
  Transaction transaction(database_);
  for (const auto& [key, figures] : counts) {
    for (const auto& [name, figure] : kFigureNames) {
      if (figures.*figure == 0) continue;
      database_.run(
          "INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?6) "
          "ON CONFLICT DO UPDATE SET value = value + ?6",
          key.day, key.host, key.tool, key.strategy, name, figures.*figure);
    }
  }
  database_.run("DELETE FROM counts WHERE day < ?", platform::local_time(clock_() - kKeptMs));
  for (const RequestRecord& request : requests) {
    database_.run("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", request.at,
                  request.host, request.conversation, request.context_with, request.context_without,
                  request.bill_with, request.bill_without, int64_t{request.batch},
                  int64_t{request.extra_turn});
  }
  if (!requests.empty()) {
    database_.run("DELETE FROM requests WHERE rowid <= (last_insert_rowid() - ?1) / ?2 * ?2",
                  kRequestsKept, kRequestsDroppedAtOnce);
  }
  transaction.commit();
}

Counts SqliteStore::read_counts(std::string_view first_day) {
  Counts counts;
  Query row = database_.query(
      "SELECT day, host, tool, strategy, name, value FROM counts WHERE day >= ?", first_day);
  while (row.next()) {
    const auto* named =
        std::ranges::find(kFigureNames, row.bytes(4), &decltype(kFigureNames)::value_type::first);
    if (named == kFigureNames.end()) continue;  // a later release's
    const CountKey key{std::string(row.bytes(0)), std::string(row.bytes(1)),
                       std::string(row.bytes(2)), std::string(row.bytes(3))};
    counts[key].*named->second = row.number(5);
  }
  return counts;
}

std::vector<RequestRecord> SqliteStore::read_requests(std::string_view first_day) {
  std::vector<RequestRecord> requests;
  Query row = database_.query(
      "SELECT at, host, conversation, context_with, context_without, bill_with, bill_without, "
      "batch, extra_turn FROM requests "
      "WHERE date(at / 1000, 'unixepoch', 'localtime') >= ? ORDER BY at, rowid",
      first_day);
  while (row.next()) {
    requests.push_back({row.number(0), std::string(row.bytes(1)), std::string(row.bytes(2)),
                        row.number(3), row.number(4), row.number(5), row.number(6),
                        row.number(7) != 0, row.number(8) != 0});
  }
  return requests;
}

}  // namespace ctxfold::store
