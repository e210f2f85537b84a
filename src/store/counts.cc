// The counts behind `ctxfold stats`.
#include <algorithm>
#include <array>
#include <tuple>

#include "platform/clock.h"
#include "store/store.h"

namespace ctxfold::store {
namespace {

constexpr int64_t kKeptMs = int64_t{400} * 24 * 3600 * 1000;
constexpr int64_t kRequestsKept = 10'000;
constexpr int64_t kRequestsDroppedAtOnce = 500;  // so that most writes touch only the last page

// In the order of SeenModel::Reach.
constexpr std::array<std::string_view, 4> kReachNames{"history", "bound", "host", "options"};

// A row's last two columns.
struct NamedFigure {
  std::string_view name;
  int64_t value = 0;

  // A name that only a later release knows is passed over.
  void add_to(Figures& figures) const {
    const auto* named =
        std::ranges::find(kFigureNames, name, &decltype(kFigureNames)::value_type::first);
    if (named != kFigureNames.end()) figures.*named->second += value;
  }
};

// `sql` takes the four parts of a key, a figure's name and its value.
void add_figures(Database& database, const char* sql, const auto& rows) {
  for (const auto& [key, figures] : rows) {
    const auto& [first, second, third, fourth] = key;
    for (const auto& [name, figure] : kFigureNames) {
      if (figures.*figure != 0)
        database.run(sql, first, second, third, fourth, name, figures.*figure);
    }
  }
}

void add_request(Database& database, const NewCounts::Request& request) {
  const RequestRecord& record = request.record;
  const auto run = [&](const char* sql) {
    database.run(sql, record.at, record.host, record.conversation, record.context_with,
                 record.context_without, record.bill_with, record.bill_without, record.batch,
                 record.extra_turn);
  };
  if (request.corrects) {
    return run(
        "UPDATE requests SET (context_with, context_without, bill_with, bill_without, batch, "
        "extra_turn) = (?4, ?5, ?6, ?7, ?8, ?9) WHERE rowid = (SELECT rowid FROM requests "
        "WHERE at = ?1 AND host = ?2 AND conversation = ?3 ORDER BY rowid DESC LIMIT 1)");
  }
  run("INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
  database.run("DELETE FROM requests WHERE rowid <= (last_insert_rowid() - ?1) / ?2 * ?2",
               kRequestsKept, kRequestsDroppedAtOnce);
}

}  // namespace

void Store::add_counts(const NewCounts& news, std::chrono::milliseconds patience) {
  const auto short_wait = database_.shorten_lock_wait(patience);
  const int64_t now = clock_();
  Transaction transaction(database_);
  add_figures(database_,
              "INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?6) "
              "ON CONFLICT DO UPDATE SET value = value + ?6",
              news.counts);
  add_figures(database_,
              "INSERT INTO conversation_counts VALUES (?, ?, ?, ?, ?, ?6) "
              "ON CONFLICT DO UPDATE SET value = value + ?6",
              news.conversations);
  // Only the first table is in order of days, so the second is searched only when a day has gone.
  const std::string oldest = platform::local_time(now - kKeptMs);
  if (database_.run("DELETE FROM counts WHERE day < ?", oldest) > 0)
    database_.run("DELETE FROM conversation_counts WHERE day < ?", oldest);
  for (const NewCounts::Request& request : news.requests) add_request(database_, request);
  for (const auto& [id, seen] : news.models) {
    database_.run("REPLACE INTO models_seen VALUES (?, ?, ?, ?, ?)", seen.host, seen.model,
                  kReachNames.at(static_cast<size_t>(seen.reach)), seen.is_priced, seen.at);
  }
  for (const auto& [conversation, title] : news.titles) {
    touch(conversation);
    database_.run("UPDATE conversations SET title = ?1 WHERE id = ?2 AND title <> ?1", title,
                  conversation);
  }
  transaction.commit();
}

Counts Store::read_counts(std::string_view first_day) {
  Counts counts;
  Query row = database_.query(
      "SELECT day, host, tool, strategy, name, value FROM counts WHERE day >= ?", first_day);
  CountKey key;
  for (NamedFigure figure; row.next(key, figure);) figure.add_to(counts[key]);
  return counts;
}

std::vector<RequestRecord> Store::read_requests(std::string_view first_day) {
  Query row = database_.query(
      "SELECT at, host, conversation, context_with, context_without, bill_with, bill_without, "
      "batch, extra_turn FROM requests "
      "WHERE date(at / 1000, 'unixepoch', 'localtime') >= ? ORDER BY at, rowid",
      first_day);
  return row.rows<RequestRecord>();
}

Figures Store::read_conversation(std::string_view conversation) {
  Figures figures;
  Query row = database_.query("SELECT name, value FROM conversation_counts WHERE conversation = ?",
                              conversation);
  for (NamedFigure figure; row.next(figure);) figure.add_to(figures);
  return figures;
}

std::vector<ConversationFigures> Store::read_conversations(std::string_view first_day) {
  std::vector<ConversationFigures> conversations;
  Query row = database_.query(
      "SELECT c.conversation, day, c.host, model, title, name, value FROM conversation_counts c "
      "LEFT JOIN conversations ON id = conversation WHERE day >= ? ORDER BY c.conversation, day",
      first_day);
  std::string id, day, host, model, title;
  for (NamedFigure figure; row.next(id, day, host, model, title, figure);) {
    if (conversations.empty() || conversations.back().id != id)
      conversations.push_back({id, title});
    ConversationFigures& one = conversations.back();
    one.last_day = day;
    figure.add_to(one.figures);
    if (figure.name != "requests") continue;
    one.host = host;
    if (!model.empty() && std::ranges::count(one.models, model) == 0) one.models.push_back(model);
  }
  std::erase_if(conversations,
                [](const ConversationFigures& one) { return one.figures.requests == 0; });
  std::ranges::stable_sort(conversations, std::greater(), [](const ConversationFigures& one) {
    return std::tie(one.last_day, one.figures.bill_without);
  });
  return conversations;
}

std::vector<SeenModel> Store::read_models() {
  std::vector<SeenModel> models;
  Query row = database_.query(
      "SELECT host, model, reach, priced, seen_at FROM models_seen ORDER BY seen_at DESC");
  std::string_view reach;
  for (SeenModel seen; row.next(seen.host, seen.model, reach, seen.is_priced, seen.at);) {
    const auto* named = std::ranges::find(kReachNames, reach);
    seen.reach = static_cast<SeenModel::Reach>(named - kReachNames.begin());
    if (named != kReachNames.end()) models.push_back(seen);
  }
  return models;
}

}  // namespace ctxfold::store
