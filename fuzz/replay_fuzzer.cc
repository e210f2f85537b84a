// Recorded conversations of every host, from their bytes to the end of a replay.
#include <utility>

#include "fuzzer.h"
#include "home.h"
#include "replay/replay.h"
#include "replay/sources/records.h"
#include "replay/sources/sources.h"

namespace ctxfold::fuzz {
namespace {

// A recording may name any folder or file, which mutation must not choose.
void confine(replay::Recording& recording) {
  static const Home home;
  recording.directory = home.path();
  for (replay::Turn& turn : recording.turns) {
    for (auto& [part, origin] : turn.origins) {
      if (!origin.saved_file.empty()) origin.saved_file = home.saved_file();
    }
  }
}

// The number of requests that the recording shows.
size_t check_turns(const replay::Recording& recording) {
  size_t requests = 0;
  for (size_t number = 0; number < recording.turns.size(); ++number) {
    const replay::Turn& turn = recording.turns[number];
    requests += turn.message.role == Message::Role::kAssistant && !turn.inherited ? 1 : 0;
    for (const size_t kept : turn.context.value_or(std::vector<size_t>()))
      require(kept < number, "a context holds only earlier turns");
    for (const replay::HostEdit& edit : turn.edits) {
      require(edit.place.turn < number &&
                  edit.place.part < recording.turns[edit.place.turn].message.parts.size(),
              "a host edits only earlier results");
    }
  }
  return requests;
}

}  // namespace

std::vector<std::string> seeds() {
  return {
      R"({"type":"user","uuid":"1","cwd":"/p","timestamp":"2031-04-09T10:00:00.5Z",
"message":{"content":"Go."}}
{"type":"assistant","uuid":"2","message":{"id":"m","content":[{"type":"tool_use","id":"a",
"name":"Bash","input":{"command":"make"}}]}}
{"type":"user","uuid":"3","message":{"content":[{"type":"tool_result","tool_use_id":"a",
"is_error":true,"content":"Exit code 2\n\ud83d"}]}}
{"type":"user","uuid":"4","parentUuid":"1","isSidechain":false,"message":{"content":"Again."}}
{"type":"system","subtype":"compact_boundary"}
{"type":"assistant","uuid":"5","message":{"id":"n","content":[{"text":"Done."}]}})",

      R"({"type":"response_item","payload":{"role":"user","content":[{"text":"Go."}]}}
{"type":"response_item","payload":{"type":"function_call","call_id":"a","name":"shell",
"arguments":"{}"}}
{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":1}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"a",
"output":"Exit code: 1\nOutput:\nno"}}
{"type":"compacted","payload":{"replacement_history":[{"role":"assistant","content":"So far."}]}}
{"type":"response_item","payload":{"role":"assistant","content":"Done."}})",

      R"({"type":"session","seedLength":1}
{"type":"user/message","seq":1,"time":5,"data":{"content":"Go."}}
{"type":"assistant/message","seq":2,"data":{"message":{"content":[{"type":"tool-call","id":"a",
"name":"bash","arguments":"{}"}]}}}
{"type":"tool/result","seq":3,"data":{"message":{"content":[{"toolCallId":"a",
"content":"[exit code: 1]"}]}}}
{"type":"user/message","seq":4,"surfaceOp":{"op":"replace","start":1,"end":3},"data":{}}
{"type":"tool/result","seq":5,"surfaceOp":{"op":"replace"},"data":{"message":{"content":[
{"toolCallId":"a","content":"cut"}]}}}
{"type":"assistant/message","seq":6,"data":{}})",

      R"({"messages":[{"info":{"id":"1","role":"assistant","time":{"created":1}},"parts":[
{"type":"tool","callID":"a","tool":"bash","state":{"input":{},"output":"a","time":{"compacted":2},
"metadata":{"exit":1,"truncated":true,"outputPath":"a"}}}]},
{"info":{"role":"user","time":{"created":3}},"parts":[{"type":"compaction","tail_start_id":"1"}]},
{"info":{"role":"assistant","summary":true},"parts":[{"type":"text","text":"So far."}]},
{"info":{"role":"assistant","time":{"created":9}}}]})",

      R"({"messages":[{"type":"user","text":"Go."},{"type":"assistant","content":[{"type":"tool",
"id":"a","name":"shell","state":{"content":"[ctxfold hash=0123456789abcdef01234567]",
"metadata":{"ctxfold":{"hash":"a","tokensBefore":900}}}}]},
{"type":"compaction","status":"completed","summary":"So far."},{"type":"assistant"}]})",

      R"({"type":"session","id":"s"}
{"type":"message","id":"1","parentId":null,"message":{"role":"assistant","model":"m","content":[
{"type":"toolCall","id":"a","name":"bash"}],"usage":{"input":9,"cacheWrite":90,"cost":{"input":1}}}}
{"type":"message","id":"2","parentId":"1","message":{"role":"toolResult","toolCallId":"a"}}
{"type":"compaction","id":"3","parentId":"2","firstKeptEntryId":"1","usage":{"input":5}}
{"type":"context_edit","id":"4","parentId":"3","targetId":"2","replacement":null}
{"type":"message","parentId":"1","message":{"role":"assistant","usage":{"cacheRead":99}}})",

      R"({"type":"step_start","sessionID":"s","part":{}}
{"type":"tool_use","sessionID":"s","part":{"tool":"bash","state":{"output":"a"}}}
{"type":"step_finish","sessionID":"s","part":{"cost":1,"tokens":{"input":9,"cache":{"read":1}}}})",

      R"([{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"read"}}]},
{"role":"tool","tool_call_id":"a","content":"a"},{"role":"assistant","content":"Done."}])"};
}

void check(std::string_view input) {
  std::vector<replay::Recording> recordings;
  try {
    replay::RecordStream stream([&] { return std::exchange(input, {}); });
    replay::read_recordings([&] { return stream.next(); },
                            [&](replay::Recording one) { recordings.push_back(std::move(one)); });
  } catch (const Error&) {
    return;  // any other exception is a finding
  }
  for (replay::Recording& recording : recordings) {
    const size_t requests = check_turns(recording);
    confine(recording);
    const replay::Outcome outcome = replay::replay(recording, {.use_environment = false});
    require(outcome.requests.size() >= requests && outcome.requests.size() <= 2 * requests,
            "each request is billed, and at most one retrieval before it");
  }
}

}  // namespace ctxfold::fuzz
