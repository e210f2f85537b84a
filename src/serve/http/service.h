// Headroom's local API, answered by one engine.
#pragma once

#include <boost/json/array.hpp>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "serve/http/message.h"
#include "text/lru.h"

namespace ctxfold::http {

inline constexpr std::string_view kModes = "ccr lossless lossy_inline lossless_then_lossy";

// "localhost", or an IPv4, IPv6 or IPv4-mapped loopback address.
bool is_loopback(std::string_view host);

// Who may use the server.
struct Guard {
  std::string token;                 // empty: only the owner's clients
  std::vector<std::string> origins;  // empty: loopback origins

  // Throws Error for an address that others could reach without a token.
  void check_bind(std::string_view host) const;

  // A client of the owner's that names a loopback Host, or any peer with the token.
  bool trusts(const Request& request) const;
  // The reply, for a request that gets no further than its headers.
  std::optional<Response> intercept(const Request& request) const;
  // Lets a web page from an admitted origin read the response.
  void add_cors(const Request& request, Response& response) const;

 private:
  bool admits_origin(std::string_view origin) const;
};

// What the server has been asked since it started: counts and names, never content.
struct Traffic {
  // Any thread may call these three.
  void compressed(std::string_view model, int64_t before, int64_t after, bool replayed);
  void failed();
  // Returns how often this hash has been retrieved.
  size_t retrieved(const std::string& hash, std::string_view tool, size_t tokens);

  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  std::mutex mutex;  // for the members below
  int64_t requests = 0, failures = 0, replays = 0, retrievals = 0;
  int64_t tokens_before = 0, tokens_saved = 0, tokens_retrieved = 0;
  std::map<std::string, size_t> by_model, by_hash;
  boost::json::array recent_requests, recent_retrievals;
};

// When each conversation's requests came, which tells the planner whether the provider's cache has
// gone cold. A list of messages holds no times, and after a restart the earlier ones are unknown.
class RequestTimes {
 public:
  // Notes that `history` is being sent at `now_ms`, and gives its messages the times that are
  // known. From any thread.
  void stamp(History& history, int64_t now_ms);

 private:
  std::mutex mutex_;
  // For each conversation, by the length of its history; 0 where no request was seen.
  text::Lru<std::vector<int64_t>> times_{1024};
};

struct Service {
  // Throws Error for invalid configuration.
  explicit Service(Setup setup);

  // From any thread; it does not throw.
  Response handle(Request& request);
  // Passes a message to `warn`, unless it is the same as the last.
  void warn_once(const std::string& message);

  std::string host = "localhost";  // an IP address, or this for both 127.0.0.1 and ::1
  uint16_t port = 0;               // 0: any free one
  Guard guard;
  std::string default_mode;  // one of kModes, for a request that names none
  // For a request's headers, for its body, and for the client to take the response.
  std::chrono::nanoseconds patience{};
  std::chrono::steady_clock::duration compression_timeout = std::chrono::seconds(30);
  std::function<void(std::string_view)> warn;

  Engine engine;
  RequestTimes request_times;
  Traffic traffic;

 private:
  std::mutex warning_mutex_;
  std::string warned_;
};

// Serves until SIGINT or SIGTERM, then answers the requests that have begun and returns. `announce`
// gets the addresses once it listens. Throws Error if it cannot.
void run(Service& service, const std::function<void(const std::string& urls)>& announce);

// The routes. Each may throw Refusal or Error.
Response compress(Service& service, Request& request);
Response retrieve(Service& service, Request& request);
Response retrieve_tool_call(Service& service, Request& request);

}  // namespace ctxfold::http
