#include "serve/http/service.h"

#include <array>
#include <boost/json/serialize.hpp>

#include "ctxfold/archive.h"
#include "text/utf8.h"

namespace ctxfold::http {
namespace {

namespace json = boost::json;

json::object identity(const Service& service, bool healthy) {
  return {{"service", "headroom-proxy"},
          {"engine", "ctxfold"},
          {"status", healthy ? "healthy" : "unhealthy"},
          {"version", CTXFOLD_VERSION},
          {"timestamp", timestamp()},
          {"uptime_seconds", service.traffic.uptime_seconds()}};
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
  return {200, serialize(service.traffic.stats())};
}

Response metrics(Service& service, Request& /*request*/) {
  return {200, service.traffic.metrics(), {{"content-type", "text/plain; version=0.0.4"}}};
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
