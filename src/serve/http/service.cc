#include "serve/http/service.h"

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include "ctxfold/archive.h"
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

std::string timestamp() {
  return platform::utc_time(platform::system_time(), "%Y-%m-%dT%H:%M:%SZ");
}

void remember(json::array& recent, json::object event) {
  event["timestamp"] = timestamp();
  recent.push_back(std::move(event));
  if (recent.size() > kMostRecent) recent.erase(recent.begin());
}

int64_t uptime_seconds(const Traffic& traffic) {
  return (std::chrono::steady_clock::now() - traffic.started) / std::chrono::seconds(1);
}

json::object identity(const Service& service, bool healthy) {
  return {{"service", "headroom-proxy"},
          {"engine", "ctxfold"},
          {"status", healthy ? "healthy" : "unhealthy"},
          {"version", CTXFOLD_VERSION},
          {"timestamp", timestamp()},
          {"uptime_seconds", uptime_seconds(service.traffic)}};
}

Response live(Service& service, Request& /*request*/) {
  json::object body = identity(service, true);
  body["alive"] = true;
  return {200, serialize(body)};
}

Response health(Service& service, Request& request) {
  std::string fault;
  try {
    Archive(service.engine).open();
  } catch (const Error& error) {
    fault = text::to_valid_utf8(error.what());
  }
  const bool ready = fault.empty();
  const bool trusted = service.guard.trusts(request);
  json::object body = identity(service, ready);
  json::object store{{"ready", ready}, {"status", body["status"]}};
  if (trusted && !ready) store["error"] = fault;
  body["ready"] = ready;
  body["checks"] = json::object{{"store", store}};
  if (request.path == "/readyz") return {ready ? 200U : 503U, serialize(body)};
  if (trusted) {
    const Description& options = service.engine.describe();
    body["config"] = json::object{
        {"optimize", options.enabled},
        {"backend", options.storage.in_memory ? "memory" : "sqlite"},
        {"max_body_bytes", kLargestBody},
        {"compression_timeout_ms", service.compression_timeout / std::chrono::milliseconds(1)}};
  }
  return {200, serialize(body)};
}

Response stats(Service& service, Request& /*request*/) {
  Traffic& traffic = service.traffic;
  const std::scoped_lock lock(traffic.mutex);
  const double percent = 100.0 * static_cast<double>(traffic.tokens_saved) /
                         static_cast<double>(std::max<int64_t>(traffic.tokens_before, 1));
  const json::object requests{{"total", traffic.requests},
                              {"failed", traffic.failures},
                              {"cached", traffic.replays},
                              {"by_model", json::value_from(traffic.by_model)}};
  const json::object tokens{{"total_before_compression", traffic.tokens_before},
                            {"saved", traffic.tokens_saved},
                            {"savings_percent", percent},
                            {"retrieved", traffic.tokens_retrieved}};
  return {200, serialize(json::object{{"requests", requests},
                                      {"tokens", tokens},
                                      {"recent_requests", traffic.recent_requests}})};
}

Response retrieve_stats(Service& service, Request& request) {
  const Description::Storage& storage = service.engine.describe().storage;
  const StoreTotals totals = Archive(service.engine).totals();
  Traffic& traffic = service.traffic;
  const std::scoped_lock lock(traffic.mutex);
  const json::object store{{"entry_count", totals.entries},
                           {"max_entries", storage.max_entries},
                           {"default_ttl_seconds", storage.ttl_ms / 1000},
                           {"total_original_tokens", totals.tokens_before},
                           {"total_compressed_tokens", totals.tokens_after},
                           {"total_retrievals", traffic.retrievals},
                           {"event_count", traffic.recent_retrievals.size()},
                           {"backend", storage.in_memory ? "memory" : "sqlite"}};
  // Any account can serve a page on loopback to the owner's browser, and a hash gives its original.
  const bool may_list = request.header("origin").empty() || !service.guard.origins.empty();
  const json::array recent = may_list ? traffic.recent_retrievals : json::array();
  return {200, serialize(json::object{{"store", store}, {"recent_retrievals", recent}})};
}

Response metrics(Service& service, Request& /*request*/) {
  std::string out;
  const auto add = [&out](const char* name, const char* type, const char* help, int64_t value) {
    text::append(out, "# HELP headroom_", name, ' ', help, "\n# TYPE headroom_", name, ' ', type,
                 "\nheadroom_", name, ' ', value, '\n');
  };
  Traffic& traffic = service.traffic;
  const std::scoped_lock lock(traffic.mutex);
  add("requests_total", "counter", "Requests to /v1/compress.", traffic.requests);
  add("requests_failed_total", "counter", "Those that failed or timed out.", traffic.failures);
  add("requests_cached_total", "counter", "Those that repeated earlier decisions.",
      traffic.replays);
  add("tokens_input_total", "counter", "Estimated tokens received.", traffic.tokens_before);
  add("tokens_saved_total", "counter", "Estimated tokens folded away.", traffic.tokens_saved);
  add("retrievals_total", "counter", "Originals given back.", traffic.retrievals);
  add("tokens_retrieved_total", "counter", "Estimated tokens in those.", traffic.tokens_retrieved);
  add("uptime_seconds", "gauge", "Time since the server started.", uptime_seconds(traffic));
  return {200, out, {{"content-type", "text/plain; version=0.0.4"}}};
}

struct Route {
  std::string_view method;
  std::string_view path;  // one that ends in a slash takes all below it
  Response (*answer)(Service&, Request&);
};

constexpr std::array kRoutes{
    Route{"POST", "/v1/compress", compress},
    Route{"POST", "/v1/retrieve", retrieve},
    Route{"POST", "/v1/retrieve/tool_call", retrieve_tool_call},
    Route{"GET", "/v1/retrieve/stats", retrieve_stats},
    Route{"GET", "/v1/retrieve/", retrieve},
    Route{"GET", "/livez", live},
    Route{"GET", "/readyz", health},
    Route{"GET", "/health", health},
    Route{"GET", "/stats", stats},
    Route{"GET", "/metrics", metrics},
};

Response route(Service& service, Request& request) {
  for (const auto& [method, path, answer] : kRoutes) {
    if (path.ends_with('/') ? !request.path.starts_with(path) : request.path != path) continue;
    if (request.method == method) return answer(service, request);
    Response response = detail_response(405, "Method Not Allowed");
    response.headers["allow"] = method;
    return response;
  }
  return detail_response(404, "Not Found");
}

// Headroom's clients recognise only the full marker.
Setup with_full_markers(Setup setup) {
  setup.overrides = R"({"markerStyle": "full"})";
  return setup;
}

}  // namespace

void Traffic::compressed(std::string_view model, int64_t before, int64_t after, bool replayed) {
  const std::string name(text::first_bytes(model, kLongestName));
  const std::scoped_lock lock(mutex);
  ++requests;
  replays += replayed ? 1 : 0;
  tokens_before += before;
  tokens_saved += before - after;
  ++by_model[by_model.size() < kMostModels || by_model.contains(name) ? name : "other"];
  remember(recent_requests, {{"model", name},
                             {"input_tokens_original", before},
                             {"input_tokens_optimized", after},
                             {"tokens_saved", before - after}});
}

void Traffic::failed() {
  const std::scoped_lock lock(mutex);
  ++requests;
  ++failures;
}

size_t Traffic::retrieved(const std::string& hash, std::string_view tool, size_t tokens) {
  const std::scoped_lock lock(mutex);
  ++retrievals;
  tokens_retrieved += static_cast<int64_t>(tokens);
  remember(recent_retrievals, {{"hash", hash}, {"tool_name", tool}});
  if (by_hash.size() >= kMostHashes) by_hash.clear();
  return ++by_hash[hash];
}

Service::Service(Setup setup) : engine(with_full_markers(std::move(setup))) {}

void Service::warn_once(const std::string& message) {
  const std::scoped_lock lock(warning_mutex_);
  if (std::exchange(warned_, message) != message) warn(message);
}

Response Service::handle(Request& request) {
  const bool compressing = request.path == "/v1/compress";
  const auto refuse = [&](const Refusal& refusal) {
    if (!compressing) return detail_response(refusal.status, refusal.what());
    traffic.failed();
    return error_response(refusal);
  };
  try {
    return route(*this, request);
  } catch (const Refusal& refusal) {
    return refuse(refusal);
  } catch (const std::exception& error) {
    warn_once(error.what());
    return refuse({503, "compression_error", error.what()});
  }
}

}  // namespace ctxfold::http
