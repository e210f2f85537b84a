#include <boost/json/serialize.hpp>

#include "engine/conversations/conversations.h"
#include "platform/clock.h"
#include "platform/files.h"
#include "platform/process.h"
#include "text/json.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

constexpr int64_t kLifetimeMs = int64_t{30} * 24 * 3600 * 1000;

}  // namespace

void Registry::reload_if_changed() {
  std::error_code error;
  const fs::file_time_type modified = fs::last_write_time(path_, error);
  if (path_.empty() || modified == loaded_) return;
  loaded_ = modified;
  entries_.clear();
  json::value file;
  ignoring_failure([&] { text::assign(file, text::read_json_file(path_)); });
  const json::value& nested = text::member_of(file, "sessions");
  const json::object* sessions = (nested.is_null() ? file : nested).if_object();
  if (sessions == nullptr || (!nested.is_null() && text::member_of(file, "version") != 1)) return;
  const int64_t now = platform::system_time();
  for (const json::key_value_pair& session : *sessions) {
    ignoring_failure([&] {  // one damaged entry does not cost the others
      const text::Fields fields(session.value());
      const auto parts = fields.texts("partIds").value_or(std::vector<std::string>());
      const auto time = static_cast<int64_t>(fields.count("compactedAt", 0).value_or(now));
      if (now - time <= kLifetimeMs) entries_[session.key()] = {{parts.begin(), parts.end()}, time};
    });
  }
}

std::set<std::string> Registry::parts_of(const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  reload_if_changed();
  const auto found = entries_.find(conversation);
  return found == entries_.end() ? std::set<std::string>() : found->second.parts;
}

void Registry::add(const std::string& conversation, std::set<std::string> parts) {
  const std::scoped_lock lock(mutex_);
  reload_if_changed();
  entries_[conversation].parts.merge(parts);
  entries_[conversation].compacted_at = platform::system_time();
  if (path_.empty()) return;

  json::object sessions;
  for (const auto& [id, entry] : entries_) {
    sessions[id] = {{"partIds", json::array(entry.parts.begin(), entry.parts.end())},
                    {"compactedAt", entry.compacted_at}};
  }
  std::error_code error;
  fs::create_directories(path_.parent_path(), error);
  const fs::path draft = text::concat(path_.string(), ".tmp", platform::process_id());
  const json::object file{{"version", 1}, {"sessions", std::move(sessions)}};
  error = platform::write_private_file(draft, serialize(file) + '\n', platform::Writing::kReplace);
  if (!error) fs::rename(draft, path_, error);
  if (error) throw Error("cannot write " + path_.string());
}

}  // namespace ctxfold::engine
