#include "serve/http/traffic.h"

#include <algorithm>
#include <boost/json/value_from.hpp>

#include "platform/clock.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::http {
namespace {

namespace json = boost::json;

constexpr size_t kMostRecent = 20;
constexpr size_t kMostModels = 100;
constexpr size_t kMostHashes = 50'000;
constexpr size_t kLongestName = 200;

void remember(json::array& recent, json::object event) {
  event["timestamp"] = timestamp();
  recent.push_back(std::move(event));
  if (recent.size() > kMostRecent) recent.erase(recent.begin());
}

}  // namespace

std::string timestamp() {
  return platform::utc_time(platform::system_time(), "%Y-%m-%dT%H:%M:%SZ");
}

void Traffic::compressed(std::string_view model, size_t tokens_before, size_t tokens_after,
                         bool replayed) {
  const auto before = static_cast<int64_t>(tokens_before);
  const auto after = static_cast<int64_t>(tokens_after);
  const std::string name(text::first_bytes(model, kLongestName));
  const std::scoped_lock lock(mutex_);
  ++requests_;
  replays_ += replayed ? 1 : 0;
  tokens_before_ += before;
  tokens_after_ += after;
  ++by_model_[by_model_.size() < kMostModels || by_model_.contains(name) ? name : "other"];
  remember(recent_requests_, {{"model", name},
                              {"input_tokens_original", before},
                              {"input_tokens_optimized", after},
                              {"tokens_saved", before - after}});
}

void Traffic::failed() {
  const std::scoped_lock lock(mutex_);
  ++requests_;
  ++failures_;
}

size_t Traffic::retrieved(const std::string& hash, std::string_view tool, size_t tokens) {
  const std::scoped_lock lock(mutex_);
  ++retrievals_;
  tokens_retrieved_ += static_cast<int64_t>(tokens);
  remember(recent_retrievals_, {{"hash", hash}, {"tool_name", tool}});
  if (by_hash_.size() >= kMostHashes) by_hash_.clear();
  return ++by_hash_[hash];
}

int64_t Traffic::uptime_seconds() const {
  return (std::chrono::steady_clock::now() - started_) / std::chrono::seconds(1);
}

json::object Traffic::stats() const {
  const std::scoped_lock lock(mutex_);
  const double percent = 100.0 * static_cast<double>(saved()) /
                         static_cast<double>(std::max<int64_t>(tokens_before_, 1));
  return {{"requests", json::object{{"total", requests_},
                                    {"failed", failures_},
                                    {"cached", replays_},
                                    {"by_model", json::value_from(by_model_)}}},
          {"tokens", json::object{{"total_before_compression", tokens_before_},
                                  {"saved", saved()},
                                  {"savings_percent", percent},
                                  {"retrieved", tokens_retrieved_}}},
          {"recent_requests", recent_requests_}};
}

json::object Traffic::retrievals() const {
  const std::scoped_lock lock(mutex_);
  return {{"total", retrievals_}, {"recent", recent_retrievals_}};
}

std::string Traffic::metrics() const {
  std::string out;
  const auto add = [&out](const char* name, const char* type, const char* help, int64_t value) {
    text::append(out, "# HELP headroom_", name, ' ', help, "\n# TYPE headroom_", name, ' ', type,
                 "\nheadroom_", name, ' ', value, '\n');
  };
  const std::scoped_lock lock(mutex_);
  add("requests_total", "counter", "Requests to /v1/compress.", requests_);
  add("requests_failed_total", "counter", "Those that failed or timed out.", failures_);
  add("requests_cached_total", "counter", "Those that repeated earlier decisions.", replays_);
  add("tokens_input_total", "counter", "Estimated tokens received.", tokens_before_);
  add("tokens_saved_total", "counter", "Estimated tokens folded away.", saved());
  add("retrievals_total", "counter", "Originals given back.", retrievals_);
  add("tokens_retrieved_total", "counter", "Estimated tokens in those.", tokens_retrieved_);
  add("uptime_seconds", "gauge", "Time since the server started.", uptime_seconds());
  return out;
}

void RequestTimes::stamp(History& history, int64_t now_ms) {
  const std::scoped_lock lock(mutex_);
  std::vector<int64_t>& by_length = times_.use(history.conversation);
  by_length.resize(history.messages.size() + 1);
  by_length.back() = now_ms;
  // A request ends the message before it, and starts the step that answers it.
  for (size_t index = 0; index < history.messages.size(); ++index) {
    history.messages[index].started_ms = by_length[index];
    history.messages[index].ended_ms = by_length[index + 1];
  }
}

}  // namespace ctxfold::http
