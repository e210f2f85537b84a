// OpenCode's SQLite database, of either version. It is only read, and no file is made beside it.
#include <sqlite3.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <cstdlib>
#include <fstream>
#include <set>
#include <unordered_map>

#include "ctxfold/ctxfold.h"
#include "formats/json_spans.h"
#include "hosts/opencode/opencode.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::hosts::opencode {
namespace {

constexpr int kBusyTimeoutMs = 5000;

// Without a write-ahead log, no host has the database open. SQLite would then make one and leave it
// behind, unless it is told that the file cannot change.
std::string address_of(const std::filesystem::path& file) {
  const std::string path = std::filesystem::absolute(file).generic_string();
  std::string address = path.starts_with('/') ? "file://" : "file:///";
  for (const char byte : path)
    address += byte == '%'   ? "%25"
               : byte == '?' ? "%3f"
               : byte == '#' ? "%23"
                             : std::string(1, byte);
  std::error_code error;
  return std::filesystem::exists(path + "-wal", error) ? address : address + "?immutable=1";
}

// Each release channel has a database of its own.
std::set<std::filesystem::path> databases_in(const std::filesystem::path& folder) {
  std::error_code error;
  std::set<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (text::lowercase(entry.path().extension().string()) == ".db") found.insert(entry);
  }
  return found;
}

using Row = std::vector<std::string>;

class Database {
 public:
  explicit Database(const std::filesystem::path& file) : connection_(nullptr, sqlite3_close) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(address_of(file).c_str(), &opened,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
    connection_.reset(opened);
    if (status != SQLITE_OK)
      throw Error(text::concat("it cannot be read: ", sqlite3_errstr(status)));
    sqlite3_busy_timeout(opened, kBusyTimeoutMs);
  }

  std::vector<Row> query(const std::string& sql, const std::string& parameter = "") {
    sqlite3_stmt* prepared = nullptr;
    int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared,
                                                                          sqlite3_finalize);
    std::vector<Row> rows;
    if (status == SQLITE_OK) {
      sqlite3_bind_text(prepared, 1, parameter.c_str(), -1, nullptr);
      while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
        Row& row = rows.emplace_back();
        for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
          const auto* bytes = static_cast<const char*>(sqlite3_column_blob(prepared, column));
          row.emplace_back(bytes, bytes + sqlite3_column_bytes(prepared, column));
        }
      }
    }
    if (status != SQLITE_DONE)
      throw Error(text::concat("it cannot be read: ", sqlite3_errmsg(connection_.get())));
    return rows;
  }

  bool has_table(const std::string& name) {
    return !query("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name).empty();
  }

  // A subquery for these columns of the sessions of both versions.
  std::string all_sessions(const char* columns) {
    std::string sql;
    for (const std::string table : {"session", "session_v2"}) {
      if (has_table(table))
        text::append(sql, sql.empty() ? "(" : " UNION ALL ", "SELECT ", columns, " FROM ", table);
    }
    if (sql.empty()) throw Error("it is a database, but not OpenCode's");
    return sql + ')';
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

// The rows hold the same records as an export, less what their other columns say.
Recording read_session(Database& database, const Session& session, size_t& damaged_rows) {
  namespace json = boost::json;
  const auto parsed = [&](std::string& data) {
    boost::system::error_code error;
    Json value =
        json::parse(formats::without_lone_surrogates(std::move(data)), error, {}, kLenient);
    if (value.is_object()) return std::move(value.get_object());
    ++damaged_rows;
    return json::object();
  };
  Json exported = json::object{
      {"info", {{"id", session.id}, {"title", session.title}, {"directory", session.directory}}}};
  json::array& messages = exported.get_object()["messages"].emplace_array();

  bool is_v2 = false;
  if (database.has_table("session_message")) {
    const std::string order = database.has_table("session_v2") ? "seq" : "time_created, id";
    for (Row& row : database.query(
             "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY " + order,
             session.id)) {
      is_v2 = is_v2 || row[0] == "assistant";
      messages.emplace_back(parsed(row[1])).get_object()["type"] = row[0];
    }
  }
  if (is_v2 || !database.has_table("message")) return read_v2(exported);

  messages.clear();
  std::unordered_map<std::string, size_t> positions;
  for (Row& row :
       database.query("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id",
                      session.id)) {
    json::object info = parsed(row[1]);
    if (info.empty()) continue;
    info["id"] = row[0];
    positions.emplace(row[0], messages.size());
    messages.emplace_back(json::object{{"info", std::move(info)}, {"parts", json::array()}});
  }
  for (Row& row : database.query(
           "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id", session.id)) {
    if (const auto found = positions.find(row[0]); found != positions.end())
      messages[found->second].at("parts").get_array().emplace_back(parsed(row[1]));
  }
  return read_v1(exported);
}

}  // namespace

bool is_sqlite_file(const std::filesystem::path& file) {
  constexpr std::string_view kSignature = "SQLite format 3";
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return false;  // a pipe reads only once
  std::string start(kSignature.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kSignature;
}

// The rest of their folder holds whole checkouts.
std::vector<std::filesystem::path> databases() {
  std::set<std::filesystem::path> found = databases_in(data_folder());
  found.insert(data_folder() / platform::environment("OPENCODE_DB").value_or("opencode.db"));
  return {found.begin(), found.end()};
}

size_t for_each_session(const std::filesystem::path& file,
                        const std::function<void(const Session&)>& visit) {
  Database database(file);
  // v2 copies v1's sessions into its own table, so the later row of each counts.
  const std::vector<Row> rows =
      database.query("SELECT id, title, directory, max(time_updated) FROM " +
                     database.all_sessions("id, title, directory, time_created, time_updated") +
                     " GROUP BY id ORDER BY time_created");
  size_t damaged_rows = 0;
  for (double done = 0; const Row& row : rows) {
    Session session{row[0], row[1], row[2], std::strtoll(row[3].c_str(), nullptr, 10),
                    done++ / static_cast<double>(rows.size())};
    session.read = [&] { return read_session(database, session, damaged_rows); };
    visit(session);
  }
  return damaged_rows;
}

// v2 can delete a session without loading its plugins. v1's table counts even where v2 has copied
// it, since v1 can still resume from there.
bool was_deleted(const std::filesystem::path& transcript, const std::string& session) {
  try {
    const std::set<std::filesystem::path> files =
        is_directory(transcript) ? databases_in(transcript) : std::set{transcript};
    return !files.empty() && std::ranges::none_of(files, [&](const std::filesystem::path& file) {
      Database database(file);
      return !database
                  .query("SELECT 1 FROM " + database.all_sessions("id") + " WHERE id = ?", session)
                  .empty();
    });
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace ctxfold::hosts::opencode
