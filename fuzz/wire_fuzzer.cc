// The protocol between an adapter and its engine. Each line is a frame.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "formats/codecs.h"
#include "fuzzer.h"
#include "home.h"
#include "serve/wire.h"
#include "testing/samples.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fuzz {
namespace {

namespace json = boost::json;
using formats::member_of;
using formats::string_of;

json::value parse_as_the_engine_does(std::string_view frame) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  boost::system::error_code error;
  return json::parse(frame, error, {}, options);
}

// Mutation must not choose a path or an address for the engine to use.
void confine(json::object& request) {
  static const Home home;
  if (string_of(request, "op") == "open") {
    request["options"] = kMemoryStore;
    request["worktree"] = home.path().string();
    request.erase("host");
  }
  if (request.contains("savedFile")) request["savedFile"] = home.saved_file();
}

json::value ask(serve::WireSession& session, std::string_view frame) {
  json::value request = parse_as_the_engine_does(frame);
  if (request.is_object()) confine(request.get_object());
  const std::string line = session.answer(request.is_object() ? serialize(request) : frame);
  json::value reply = parse_as_the_engine_does(line);
  require(reply.is_object() && !text::contains(line, "\n"), "a reply is one line of JSON");
  require(text::is_valid_utf8(line) || !text::is_valid_utf8(frame), "no character is split");
  if (const json::value& id = member_of(request, "id"); id.is_int64())
    require(member_of(reply, "id") == id, "a reply names its request");
  return reply;
}

void check_reversible(serve::WireSession& session, const json::value& request,
                      std::string_view hash) {
  const std::string_view whole = string_of(request, "whole");
  const std::string_view original = whole.empty() ? string_of(request, "text") : whole;
  if (request.get_object().contains("savedFile") || text::count_lines(original) > 1'000) return;
  const json::object call{{"op", "tool"},
                          {"conversation", string_of(request, "conversation")},
                          {"name", "headroom_retrieve"},
                          {"arguments", serialize(json::object{{"hash", hash}, {"mode", "full"}})}};
  require(string_of(ask(session, serialize(call)), "text") == original,
          "a view's hash returns the exact original");
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string log = serialize(json::value(testing::sample_log(2'500, 1)));
  const std::string step = text::concat(
      R"({"role":"assistant","startedMs":1,"endedMs":2,"usage":{"input":9,"cacheRead":9},)",
      R"("parts":[{"type":"tool","callId":"a","tool":"read","exitCode":0,"cleared":false,)",
      R"("arguments":"{\"filePath\":\"a.py\"}","text":)",
      serialize(json::value(testing::sample_python(700, 1))), "}]}");
  return {
      text::concat(R"({"id":1,"op":"fold","conversation":"c","callId":"a","tool":"bash",)",
                   R"("arguments":"{\"command\":\"make\"}","exitCode":2,"text":)", log, "}\n",
                   R"({"id":2,"op":"tool","conversation":"c","name":"headroom_stats",)",
                   R"("arguments":"{\"sessionOnly\":true}","skipped":{"too_small":3}})"),
      R"({"op":"fold","tool":"bash","text":"…","savedFile":"","userRequest":"why","whole":""})",
      text::concat(R"({"id":3,"op":"plan","conversation":"c","kept":0,"frozen":0,"model":)",
                   R"({"inputPrice":3,"cacheReadPrice":0.3,"contextLimit":900},"messages":[)", step,
                   ',', step, "]}\n", R"({"op":"plan","conversation":"c","kept":1,"messages":[]})"),
      R"({"op":"link","conversation":"c","parent":"p"})"
      "\n"
      R"({"op":"tool","name":"headroom_retrieve","arguments":"{\"hash\":\"a\",\"endLine\":2}"})"
      "\n"
      R"({"op":"forget","conversation":"c"})"};
}

void check(std::string_view input) {
  serve::WireSession session;
  require(member_of(ask(session, R"({"op":"open"})"), "enabled") == true, "the engine opens");
  while (!input.empty()) {
    const std::string_view frame = take_line(input);
    const json::value reply = ask(session, frame);
    if (const std::string_view hash = string_of(reply, "hash"); !hash.empty())
      check_reversible(session, parse_as_the_engine_does(frame), hash);
    session.tidy();
  }
  const json::value last = ask(session, R"({"op":"fold","tool":"bash","text":"ok"})");
  require(member_of(last, "error").is_null(), "no frame spoils the session");
}

}  // namespace ctxfold::fuzz
