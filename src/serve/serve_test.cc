// What the JavaScript tests cannot reach through a loopback client.
#include <gmock/gmock.h>

#include "ctxfold/ctxfold.h"
#include "serve/http/service.h"

namespace ctxfold::serve {
namespace {

unsigned status_of(const http::Guard& guard, bool owner, const http::Headers& headers,
                   const std::string& path = "/stats") {
  const auto refusal =
      guard.intercept({.method = "GET", .path = path, .headers = headers, .from_owner = owner});
  return refusal ? refusal->status : 200;
}

TEST(Guard, BindsBeyondLoopbackOnlyWithAToken) {
  for (const char* host : {"localhost", "127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"})
    EXPECT_NO_THROW(http::Guard().check_bind(host)) << host;
  for (const char* host : {"0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1", ""}) {
    EXPECT_THROW(http::Guard().check_bind(host), Error) << host;
    EXPECT_NO_THROW(http::Guard{.token = "secret"}.check_bind(host)) << host;
  }
}

TEST(Guard, AsksAnyoneButTheOwnerForTheTokenExceptForHealth) {
  const http::Guard guard{.token = "secret"};
  EXPECT_EQ(status_of(guard, false, {{"host", "localhost"}}), 401);
  EXPECT_EQ(status_of(guard, false, {{"authorization", "Bearer secre"}}), 401);
  EXPECT_EQ(status_of(guard, false, {{"authorization", "Bearer secret"}}), 200);
  EXPECT_EQ(status_of(guard, false, {{"x-headroom-proxy-token", "secret"}}), 200);
  EXPECT_EQ(status_of(guard, false, {}, "/livez"), 200);
  EXPECT_EQ(status_of(guard, true, {{"host", "localhost"}}), 200);
  EXPECT_EQ(status_of({}, false, {{"authorization", "Bearer "}}), 401);
}

TEST(Guard, WantsALoopbackHostOfTheOwner) {
  for (const char* host :
       {"LocalHost:1", "127.1.2.3", "[::1]", "[::1]:80", "[::ffff:127.0.0.1]:80"})
    EXPECT_EQ(status_of({}, true, {{"host", host}}), 200) << host;
  for (const char* host : {"", "localhost.example", "127.0.0.1.example", "localhost:80@example"})
    EXPECT_EQ(status_of({}, true, {{"host", host}}), 404) << host;
}

TEST(RequestTimes, AStepStartsWithItsRequestAndEndsWithTheNext) {
  http::RequestTimes times;
  History history{.conversation = "a", .messages = std::vector<Message>(2)};
  times.stamp(history, 100);
  History other{.conversation = "b", .messages = std::vector<Message>(2)};
  times.stamp(other, 200);
  history.messages.resize(3);
  times.stamp(history, 300);
  EXPECT_EQ(history.messages[1].started_ms, 0);
  EXPECT_EQ(history.messages[2].started_ms, 100);
  EXPECT_EQ(history.messages[2].ended_ms, 300);
}

}  // namespace
}  // namespace ctxfold::serve
