#include "store/counts.h"

#include <algorithm>
#include <ctime>

namespace ctxfold::store {
namespace {

constexpr int64_t kKeptMs = int64_t{400} * 24 * 3600 * 1000;
constexpr int64_t kRequestsKept = 10'000;
constexpr int64_t kRequestsDroppedAtOnce = 500;  // so that most writes touch only the last page

}  // namespace

Figures& Figures::operator+=(const Figures& more) {
  for (const auto& [name, figure] : kFigureNames) this->*figure += more.*figure;
  return *this;
}

std::string local_time(int64_t unix_ms, const char* format) {
  const std::time_t seconds = unix_ms / 1000;
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

void add_counts(Database& database, const Counts& counts,
                const std::vector<RequestRecord>& requests, int64_t now) {
  Transaction transaction(database);
  for (const auto& [key, figures] : counts) {
    for (const auto& [name, figure] : kFigureNames) {
      if (figures.*figure == 0) continue;
      database.run(
          "INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?6) "
          "ON CONFLICT DO UPDATE SET value = value + ?6",
          key.day, key.host, key.tool, key.strategy, name, figures.*figure);
    }
  }
  database.run("DELETE FROM counts WHERE day < ?", local_time(now - kKeptMs));
  for (const RequestRecord& request : requests) {
    database.run("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", request.at,
                 request.host, request.conversation, request.context_with, request.context_without,
                 request.bill_with, request.bill_without, int64_t{request.batch},
                 int64_t{request.extra_turn});
  }
  if (!requests.empty()) {
    database.run("DELETE FROM requests WHERE rowid <= (last_insert_rowid() - ?1) / ?2 * ?2",
                 kRequestsKept, kRequestsDroppedAtOnce);
  }
  transaction.commit();
}

Counts read_counts(Database& database, std::string_view first_day) {
  Counts counts;
  Query row = database.query(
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

std::vector<RequestRecord> read_requests(Database& database, std::string_view first_day) {
  std::vector<RequestRecord> requests;
  Query row = database.query(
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

void forget_requests(Database& database, std::string_view conversation) {
  database.run("DELETE FROM requests WHERE conversation = ?", conversation);
}

void erase_counts(Database& database) {
  database.run_script("DELETE FROM counts; DELETE FROM requests");
}

}  // namespace ctxfold::store
