// Headroom's local API, answered by one engine.
#pragma once

#include <boost/json/object.hpp>
#include <chrono>
#include <functional>
#include <mutex>
#include <string_view>

#include "serve/chat_folder.h"
#include "serve/http/guard.h"
#include "serve/http/message.h"
#include "serve/http/traffic.h"

namespace ctxfold::http {

struct Service {
  explicit Service(const Setup& setup) : folder(setup) {}

  // From any thread; it does not throw.
  Response handle(Request& request);

  Guard guard;
  std::chrono::steady_clock::duration compression_timeout = std::chrono::seconds(30);
  std::function<void(std::string_view)> warn;

  std::timed_mutex engine_mutex;  // held for every use of `folder` and `warned`
  serve::ChatFolder folder;
  std::string warned;
  Traffic traffic;
};

// The routes. Each may throw Refusal or Error.
Response compress(Service& service, Request& request);
Response retrieve(Service& service, Request& request);
Response retrieve_tool_call(Service& service, Request& request);
Response retrieve_stats(Service& service, Request& request);

}  // namespace ctxfold::http
