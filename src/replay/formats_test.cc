#include "replay/formats.h"

#include <gmock/gmock.h>

#include "replay/files.h"
#include "store/packing.h"
#include "testing/scratch.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<Recording> read(std::string text) {
  return read_recordings(parse_values(std::move(text)).values);
}

// A line for each turn, with what the host did before it.
std::string outline(const Recording& recording) {
  std::string text;
  for (const Turn& turn : recording.turns) {
    if (turn.context) text += "keeps";
    for (const size_t kept : turn.context.value_or(std::vector<size_t>()))
      text::append(text, ' ', kept);
    if (turn.context) text += '\n';
    for (const HostEdit& edit : turn.edits)
      text::append(text, "edits ", edit.place.turn, " to ", edit.text.value_or("nothing"), '\n');
    text += turn.message.role == Message::Role::kUser ? "user:" : turn.inherited ? "old:" : "step:";
    for (const Part& part : turn.message.parts) {
      if (!part.tool.empty()) text::append(text, ' ', part.tool, part.arguments, " ->");
      if (!part.text.empty()) text::append(text, ' ', part.text);
      if (part.exit_code) text::append(text, " (exit ", *part.exit_code, ')');
      if (part.is_error) text += " (error)";
    }
    text += '\n';
  }
  return text;
}

constexpr const char* kClaudeCode = R"({"type":"file-history-snapshot","messageId":"1"}
{"type":"user","uuid":"1","parentUuid":null,"cwd":"/p","timestamp":"2026-02-09T05:36:50.297Z","message":{"role":"user","content":"fix"}}
{"type":"assistant","uuid":"2","parentUuid":"1","message":{"id":"m1","content":[{"type":"thinking","thinking":"hm"}]}}
{"type":"assistant","uuid":"3","parentUuid":"2","message":{"id":"m1","content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"make"}}]}}
{"type":"user","uuid":"4","parentUuid":"3","message":{"content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"Exit code 2"}]}}
{"type":"assistant","uuid":"5","parentUuid":"3","message":{"id":"m1","content":[{"type":"tool_use","id":"b","name":"Read","input":{}}]}}
{"type":"user","uuid":"6","parentUuid":"5","message":{"content":[{"type":"tool_result","tool_use_id":"b","is_error":true,"content":[{"type":"text","text":"no file"}]}]}}
{"type":"user","uuid":"s1","parentUuid":null,"isSidechain":true,"message":{"content":"help"}}
{"type":"assistant","uuid":"s2","parentUuid":"s1","isSidechain":true,"message":{"id":"m2","content":[{"type":"text","text":"helped"}]}}
{"type":"progress","uuid":"7","parentUuid":"6"}
{"type":"user","uuid":"8","parentUuid":"7","message":{"content":"wrong"}}
{"type":"assistant","uuid":"9","parentUuid":"8","message":{"id":"m3","model":"<synthetic>","content":[{"type":"text","text":"API Error"}]}}
{"type":"user","uuid":"10","parentUuid":"7","message":{"content":"right"}}
{"type":"user","uuid":"10","parentUuid":"7","message":{"content":"right"}}
{"type":"system","subtype":"compact_boundary","uuid":"11","parentUuid":null}
{"type":"user","uuid":"12","parentUuid":"11","isCompactSummary":true,"message":{"content":"summary"}}
)";

TEST(Formats, ClaudeCode) {
  const std::vector<Recording> recordings = read(kClaudeCode);
  ASSERT_EQ(recordings.size(), 2);
  EXPECT_EQ(outline(recordings[0]), R"(user: fix
step: hm Bash{"command":"make"} -> Exit code 2 (exit 2) Read{} -> no file (error)
user: wrong
keeps 0 1
user: right
keeps
user: summary
)");
  EXPECT_EQ(recordings[0].directory, "/p");
  EXPECT_EQ(recordings[0].turns[0].message.started_ms, 1770615410000);
  EXPECT_TRUE(recordings[0].fixed_history);
  EXPECT_EQ(outline(recordings[1]), "user: help\nstep: helped\n");
}

TEST(Formats, Codex) {
  const Recording recording = read(R"({"type":"session_meta","payload":{"cwd":"/p"}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"fix"}]}}
{"type":"event_msg","payload":{"type":"user_message","message":"fix"}}
{"type":"response_item","payload":{"type":"reasoning","summary":[{"type":"summary_text","text":"hm"}]}}
{"type":"response_item","payload":{"type":"function_call","name":"exec_command","call_id":"a","arguments":"{\"cmd\":\"make\"}"}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"apply_patch","call_id":"b","input":"*** Begin Patch"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"Process exited with code 1\nOutput:\nExit code: 0"}}
{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"b","output":"{\"output\":\"Success.\",\"metadata\":{\"exit_code\":0}}"}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"wrong"}]}}
{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":1}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"right"}]}}
{"type":"compacted","payload":{"message":"summary"}}
{"type":"compacted","payload":{"message":"","replacement_history":[{"type":"message","role":"assistant","content":[{"text":"kept"}]}]}}
)")[0];
  EXPECT_EQ(outline(recording), R"(user: fix
step: hm exec_command{"cmd":"make"} -> Process exited with code 1
Output:
Exit code: 0 (exit 1) apply_patch{"input":"*** Begin Patch"} -> Success. (exit 0)
step: done
user: wrong
keeps 0 1 2
user: right
keeps 0 4
user: summary
keeps
old: kept
)");
  EXPECT_EQ(recording.format + recording.directory, "codex/p");
}

TEST(Formats, OpenCodeV1ClearsAndCompacts) {
  EXPECT_EQ(outline(read(R"({"info":{},"messages":[
{"info":{"id":"1","role":"user","time":{"created":10}},"parts":[{"type":"text","text":"fix"},{"type":"text","text":"x","ignored":true}]},
{"info":{"id":"2","role":"assistant","time":{"created":20}},"parts":[{"type":"tool","tool":"bash","callID":"a",
 "state":{"status":"completed","input":{},"output":"out","metadata":{"exit":3},"time":{"compacted":35}}}]},
{"info":{"id":"3","role":"assistant","error":{"name":"APIError"},"time":{"created":25}},"parts":[]},
{"info":{"id":"4","role":"assistant","time":{"created":30}},"parts":[{"type":"text","text":"tail"}]},
{"info":{"id":"5","role":"user","time":{"created":40}},"parts":[{"type":"compaction","tail_start_id":"4"}]},
{"info":{"id":"6","role":"assistant","summary":true,"time":{"created":50}},"parts":[{"type":"text","text":"summary"}]},
{"info":{"id":"7","role":"assistant","time":{"created":60}},"parts":[]}]})")[0]),
            "user: fix\nstep: bash{} -> out (exit 3)\nstep: tail\nedits 1 to nothing\nuser:\n"
            "user: summary\nkeeps 4 2\nstep:\n");
}

TEST(Formats, OpenCodeV2Compacts) {
  EXPECT_EQ(outline(read(R"({"info":{},"messages":[{"type":"user","text":"fix"},
{"type":"assistant","content":[{"type":"text","text":"done"}]},{"type":"idle"},
{"type":"compaction","status":"failed"},{"type":"compaction","status":"completed","summary":"summary"}]})")
                        [0]),
            "user: fix\nstep: done\nkeeps\nuser: summary\n");
}

constexpr const char* kDsh = R"({"type":"session","cwd":"/p","seedLength":3}
{"type":"user/message","seq":0,"data":{"content":[{"type":"text","text":"fix"}]}}
{"type":"assistant/message","seq":1,"data":{"message":{"content":[{"type":"tool-call","id":"a","name":"bash","arguments":"{}"}]}}}
{"type":"tool/result","seq":2,"data":{"message":{"content":[{"toolCallId":"a","content":[{"text":"[exit code: 3]"}]}]}}}
{"type":"tool/result","seq":3,"surfaceOp":{"op":"replace","start":2,"end":2},"data":{"message":{"content":[{"toolCallId":"a","content":[{"text":"[ctxfold hash=0123456789abcdef01234567]"}]}]}}}
{"type":"tool/result","seq":4,"surfaceOp":{"op":"replace","start":3,"end":3},"data":{"message":{"content":[{"toolCallId":"a","content":[{"text":"less"}]}]}}}
{"type":"assistant/message","seq":5,"data":{"message":{"content":[{"type":"text","text":"tail"}]}}}
{"type":"user/message","seq":6,"surfaceOp":{"op":"replace","start":0,"end":4},"data":{"content":[{"text":"summary"}]}}
{"type":"assistant/message","seq":7,"data":{"message":{"content":[]}}}
)";

TEST(Formats, DshFollowsTheHostsReplacementsButNotCtxfolds) {
  EXPECT_EQ(outline(read(kDsh)[0]),
            "user: fix\nold: bash{} -> [exit code: 3] (exit 3)\nedits 1 to less\nstep: tail\n"
            "user: summary\nkeeps 3 2\nstep:\n");
}

TEST(Formats, MessageListsInEveryWrapping) {
  const std::string first = R"({"role":"user","content":"fix"})";
  const std::string second = R"({"role":"assistant","content":"done"})";
  const std::string list = '[' + first + ',' + second + ']';
  for (const std::string& file : {list, R"({"messages":)" + list + '}', R"({"input":)" + list + '}',
                                  text::concat(first, '\n', second)})
    EXPECT_EQ(outline(read(file).at(0)), "user: fix\nstep: done\n") << file;
  EXPECT_EQ(read(list + '\n' + list).size(), 2);
}

TEST(Files, ABomAndCrlfChangeNothing) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char byte : std::string_view(kClaudeCode))
    saved += byte == '\n' ? "\r\n" : std::string(1, byte);
  EXPECT_EQ(outline(read(saved)[0]), outline(read(kClaudeCode)[0]));
}

TEST(Files, HalfASurrogatePairIsReplaced) {
  EXPECT_EQ(parse_values(R"(["\ud83d", "\ude00 \uD83D\uDE00", "\\ud83d"])").values[0],
            (boost::json::array{"\uFFFD", "\uFFFD \U0001F600", "\\ud83d"}));
}

TEST(Files, AnUnfinishedLastRecordIsLeftOut) {
  const JsonValues parsed = parse_values("{}\n{}\n{\"type\":\"us");
  EXPECT_EQ(parsed.values.size(), 2);
  EXPECT_TRUE(parsed.torn);
  EXPECT_FALSE(parse_values("{}\n{}\n").torn);
}

TEST(Files, ReadsALogOfSeveralCompressedFrames) {
  const testing::Scratch scratch;
  const std::string large(1'000'000, 'x');
  EXPECT_EQ(read_bytes(scratch.write("log.jsonl.ZSTD", store::pack(kDsh) + store::pack(large))),
            kDsh + large);
}

TEST(Files, NamesTheCauseOfARefusal) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {" \n", "is empty"},
           {R"({"messages":[)", "cut short"},
           {"{}\n{}\n{oops}\n{}", "on line 3"},
           {std::string("\xFF\xFE[\0]\0", 6), "not UTF-16"},
           {std::string(300, '['), "too deep"},
           {R"({"name":"a package"})", "not a conversation"},
           {R"([{"role":"user","content":"fix"}])", "no answer"},
           {R"([{"role":"assistant"},{"role":"Assistant"}])", "messages[1] has the role"}}) {
    EXPECT_THAT([&] { read(text); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

TEST(Files, RefusesAFileOverTheLimitUnread) {
  const testing::Scratch scratch;
  const std::filesystem::path file = scratch.write("sparse.json", "");
  std::filesystem::resize_file(file, kLargestRecording + 1);
  EXPECT_THAT([&] { read_bytes(file); }, ThrowsMessage<Error>(HasSubstr("512 MiB")));
}

}  // namespace
}  // namespace ctxfold::replay
