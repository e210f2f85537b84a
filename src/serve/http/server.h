#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "serve/http/guard.h"
#include "serve/http/message.h"

namespace ctxfold::http {

struct Server {
  std::string host = "localhost";  // an IP address, or this for both 127.0.0.1 and ::1
  uint16_t port = 0;               // 0: any free one
  // For a request's headers, for its body, and for the client to take the response.
  std::chrono::nanoseconds patience = std::chrono::seconds(30);
  Guard guard;

  std::function<void(const std::vector<std::string>& urls)> on_listening;
  // Called on several threads at once. It must not throw.
  std::function<Response(Request&)> handle;
};

// Serves until SIGINT or SIGTERM, then answers the requests that have begun and returns. Throws
// Error if it cannot listen.
void run(const Server& server);

}  // namespace ctxfold::http
