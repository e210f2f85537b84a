// Headroom's local API, answered by one engine.
#pragma once

#include <boost/json/object.hpp>
#include <chrono>
#include <functional>
#include <mutex>
#include <string_view>

#include "ctxfold/ctxfold.h"
#include "serve/http/guard.h"
#include "serve/http/message.h"
#include "serve/http/traffic.h"
#include "serve/request_times.h"

namespace ctxfold::http {

struct Service {
  // Throws Error for invalid configuration.
  explicit Service(Setup setup);

  // From any thread; it does not throw.
  Response handle(Request& request);
  // Passes a message to `warn`, unless it is the same as the last.
  void warn_once(const std::string& message);

  Guard guard;
  std::chrono::steady_clock::duration compression_timeout = std::chrono::seconds(30);
  std::function<void(std::string_view)> warn;

  Engine engine;
  serve::RequestTimes request_times;
  Traffic traffic;

 private:
  std::mutex warning_mutex_;
  std::string warned_;
};

// The routes. Each may throw Refusal or Error.
Response compress(Service& service, Request& request);
Response retrieve(Service& service, Request& request);
Response retrieve_tool_call(Service& service, Request& request);
Response retrieve_stats(Service& service, Request& request);

}  // namespace ctxfold::http
