// What the JavaScript tests cannot reach through a loopback client.
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "ctxfold/ctxfold.h"
#include "serve/chat_messages.h"
#include "serve/http/guard.h"
#include "serve/json_spans.h"

namespace ctxfold::serve {
namespace {

using ::testing::ElementsAre;

unsigned status_of(const http::Guard& guard, bool loopback, const http::Headers& headers,
                   const std::string& path = "/stats") {
  const auto refusal = guard.intercept(
      {.method = "GET", .path = path, .headers = headers, .from_loopback = loopback});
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

TEST(Guard, AsksARemotePeerForTheTokenExceptForHealth) {
  const http::Guard guard{.token = "secret"};
  EXPECT_EQ(status_of(guard, false, {{"host", "localhost"}}), 401);
  EXPECT_EQ(status_of(guard, false, {{"authorization", "Bearer secre"}}), 401);
  EXPECT_EQ(status_of(guard, false, {{"authorization", "Bearer secret"}}), 200);
  EXPECT_EQ(status_of(guard, false, {{"x-headroom-proxy-token", "secret"}}), 200);
  EXPECT_EQ(status_of(guard, false, {}, "/livez"), 200);
  EXPECT_EQ(status_of(guard, true, {{"host", "localhost"}}), 200);
  EXPECT_EQ(status_of({}, false, {{"authorization", "Bearer "}}), 401);
}

TEST(Guard, WantsALoopbackHostOfALoopbackPeer) {
  for (const char* host :
       {"LocalHost:1", "127.1.2.3", "[::1]", "[::1]:80", "[::ffff:127.0.0.1]:80"})
    EXPECT_EQ(status_of({}, true, {{"host", host}}), 200) << host;
  for (const char* host : {"", "localhost.example", "127.0.0.1.example", "localhost:80@example"})
    EXPECT_EQ(status_of({}, true, {{"host", host}}), 404) << host;
}

TEST(JsonSpans, FindsEachValueAmongCommentsAndCommas) {
  const std::string json = R"(/*{*/ {"a" /*:*/ : [ 1.5e3 , "x\"]" ,/*,*/ {}, null, ], // "a"
    "\u0062": true, })";
  const JsonSpan root = locate_json(json, 2);
  std::vector<std::string_view> items;
  for (const JsonSpan& item : root.find("a")->children) items.push_back(item.in(json));
  EXPECT_THAT(items, ElementsAre("1.5e3", R"("x\"]")", "{}", "null"));
  EXPECT_EQ(json.substr(root.find("b")->key_begin), R"("\u0062": true, })");
  EXPECT_EQ(root.end, json.size());
  EXPECT_TRUE(locate_json(json, 1).find("a")->children.empty());
  EXPECT_THROW(locate_json(std::string(100'000, '['), 1), Error);
}

TEST(JsonSpans, MendsOnlyLoneSurrogates) {
  EXPECT_EQ(without_lone_surrogates(R"(\ud83d\ude00 \\ud83d \ude00\uD83D\ud83d\ude00 \ud83d)"),
            R"(\ud83d\ude00 \\ud83d \ufffd\ufffd\ud83d\ude00 \ufffd)");
  EXPECT_EQ(without_lone_surrogates("\\"), "\\");
}

TEST(Chat, JoinsEachResultToItsCallAndRequest) {
  const Chat chat = read_chat(boost::json::parse(R"([
    {"role": "system", "content": "Be brief"},
    {"role": "user", "content": "first"},
    {"role": "assistant", "content": [
      {"type": "tool_use", "id": "a", "name": "bash", "input": {"command": "ls"}},
      {"type": "tool_use", "id": "unanswered", "name": "edit", "input": {}}]},
    {"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "a", "is_error": true, "content": "no"},
      {"type": "text", "text": "second"}]},
    {"role": "assistant", "content": null, "tool_calls": [{"id": "a", "function":
      {"name": "opencode_tool_result", "arguments": "{\"originalToolName\": \"read\"}"}}]},
    {"role": "tool", "tool_call_id": "a", "content": "text"},
    {"role": "tool", "tool_call_id": "stray", "content": "more"}])")
                                  .as_array());
  std::vector<std::string> seen;
  for (const Chat::Result& result : chat.results) {
    const Part& part = chat.part(result);
    seen.push_back(chat.requests[result.request] + ' ' + part.tool + ' ' + part.arguments + ' ' +
                   part.text + (part.is_error ? " failed" : ""));
  }
  EXPECT_THAT(seen, ElementsAre(R"(first bash {"command":"ls"} no failed)", "second read {} text",
                                "second unknown {} more"));
  EXPECT_EQ(chat.messages.size(), 5);
  EXPECT_EQ(chat.messages[2].parts.size(), 1);
}

}  // namespace
}  // namespace ctxfold::serve
