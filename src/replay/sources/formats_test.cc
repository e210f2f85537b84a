#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>

#include "replay/settings.h"
#include "replay/sources/records.h"
#include "replay/sources/sources.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<Recording> read(std::string_view text) {
  RecordStream stream([&] { return std::exchange(text, {}); });
  std::vector<Recording> recordings;
  read_recordings([&] { return stream.next(); },
                  [&](Recording recording) { recordings.push_back(std::move(recording)); });
  return recordings;
}

// "MODEL UNCACHED/READ/WRITTEN/LONG>OUTPUT" for each step, and then for each side request.
std::vector<std::string> bills(const Recording& recording) {
  std::vector<std::string> bills;
  const auto add = [&](std::string_view model, const Usage& usage) {
    bills.push_back(text::concat(model, ' ', usage.input, '/', usage.cache_read, '/',
                                 usage.cache_write, '/', usage.cache_write_long, '>',
                                 usage.output));
  };
  for (const Turn& turn : recording.turns) {
    if (turn.message.role == Message::Role::kAssistant) add(turn.message.model, turn.message.usage);
  }
  for (const SideRequest& request : recording.side_requests)
    add("side " + request.model, request.usage);
  return bills;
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
  EXPECT_EQ(recordings[0].host->reach, Reach::kArrivals);
  EXPECT_EQ(recordings[0].title, "fix");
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
step: hm exec_command{"cmd":"make"} -> Exit code: 0 (exit 1) apply_patch{"input":"*** Begin Patch"} -> Success. (exit 0)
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

TEST(Formats, ClaudeCodeBillsAReplyOnceAndReadsItsAttachments) {
  const Recording recording = read(R"({"type":"custom-title","customTitle":"Mine"}
{"type":"ai-title","aiTitle":"The host's"}
{"type":"assistant","uuid":"1","message":{"id":"a","model":"one","stop_reason":null,"content":[{"type":"tool_use","id":"c","name":"Read","input":{}}],"usage":{"input_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":4},"output_tokens":1}}}
{"type":"user","uuid":"2","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"text"}]}}
{"type":"attachment","uuid":"3","attachment":{"type":"hook_success","content":"unsent"}}
{"type":"attachment","uuid":"4","attachment":{"type":"edited_text_file","snippet":"edited"}}
{"type":"assistant","uuid":"5","message":{"id":"a","model":"one","stop_reason":"tool_use","content":[],"usage":{"input_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":4},"output_tokens":50}}}
{"type":"system","subtype":"microcompact_boundary","microcompactMetadata":{"compactedToolIds":["c"]}}
{"type":"assistant","uuid":"6","message":{"id":"b","model":"two","stop_reason":null,"content":"done","usage":{"input_tokens":7,"output_tokens":1}}}
)")[0];
  EXPECT_THAT(bills(recording), ElementsAre("one 1/2/30/4>50", "two 7/0/0/0>0"));
  EXPECT_EQ(outline(recording),
            "step: Read{} -> text\nuser: edited\n\nedits 0 to nothing\nstep: done\n");
  EXPECT_EQ(recording.title, "Mine");
}

TEST(Formats, CodexBillsEachResponseOnce) {
  const Recording recording = read(R"({"type":"turn_context","payload":{"model":"gpt"}}
{"type":"event_msg","payload":{"type":"token_count","info":null}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"a"}}
{"type":"token_usage_record","payload":{"usage":{"input_tokens":100,"cached_input_tokens":60,"output_tokens":5}}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"ok"}}
{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"input_tokens":100,"cached_input_tokens":60,"output_tokens":5}}}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"b"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"b","output":"ok"}}
{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"input_tokens":120,"output_tokens":6}}}}
{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"input_tokens":130,"output_tokens":7}}}}
{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"input_tokens":0,"total_tokens":9}}}}
)")[0];
  EXPECT_THAT(bills(recording),
              ElementsAre("gpt 40/60/0/0>5", "gpt 120/0/0/0>6", "side gpt 130/0/0/0>7"));
}

TEST(Formats, ACodexScriptIsTheCommandsOrThePatchInIt) {
  const auto call_of = [](std::string_view script) {
    const boost::json::object item{
        {"type", "custom_tool_call"}, {"name", "exec"}, {"input", script}};
    const Part call = read(serialize(item))[0].turns[0].message.parts[0];
    return call.tool == "exec" ? "left" : call.tool + call.arguments;
  };
  EXPECT_EQ(
      call_of(
          R"(const r = await tools.exec_command({cmd: "cat \"a b\"", workdir: "/p"}); text(r.output);)"),
      R"(exec_command{"cmd":"cat \"a b\"","workdir":"/p"})");
  EXPECT_EQ(
      call_of(
          R"(await Promise.all([tools.exec_command({"cmd":"ls"}), tools.exec_command({"cmd":"pwd"})]))"),
      R"(exec_command{"cmd":"ls\npwd"})");
  EXPECT_EQ(call_of(R"(const p = "*** Begin Patch\n*** End Patch"; await tools.apply_patch(p);)"),
            R"(apply_patch{"input":"*** Begin Patch\n*** End Patch"})");
  EXPECT_EQ(call_of(R"(await tools.exec_command({cmd: "cat " + name}))"), "left");
  EXPECT_EQ(call_of(R"(await tools.exec_command({cmd: "ls"}); await tools.view_image({}))"),
            "left");
}

TEST(Formats, CurrentDshHasFlatResultsAndRangesOverItsOwnMessages) {
  const Recording recording = read(R"({"type":"session","version":4,"cwd":"/p"}
{"type":"system/message","seq":0,"surfaceOp":"append","data":{"content":[{"text":"rules"}]}}
{"type":"user/message","seq":1,"data":{"content":[{"text":"fix"}]}}
{"type":"assistant/message","seq":2,"data":{"message":{"content":[{"type":"text","text":"old"}]}}}
{"type":"session/end-seed","seq":3,"data":{"inherited":true}}
{"type":"assistant/message","seq":4,"data":{"usage":{"inputTokens":5,"cacheReadTokens":6,"outputTokens":7},"message":{"source":{"provider":"p","model":"m"},"content":[{"type":"tool-call","id":"a","name":"bash","arguments":"{}"}]}}}
{"type":"tool/result","seq":5,"data":{"message":{"role":"tool","toolCallId":"a","isError":true,"content":[{"type":"text","text":"refused"}]}}}
{"type":"tool/result","seq":6,"surfaceOp":{"op":"replace","startSeq":5,"endSeq":5},"data":{"message":{"role":"tool","toolCallId":"a","content":[{"text":"less"}]}}}
{"type":"developer/message","seq":7,"surfaceOp":"append","data":{}}
{"type":"assistant/message","seq":8,"data":{"message":{"content":[{"type":"text","text":"tail"}]}}}
{"type":"compaction/summary","seq":9,"data":{"usage":{"inputTokens":90,"outputTokens":9}}}
{"type":"user/message","seq":10,"surfaceOp":{"op":"replace","startSeq":0,"endSeq":7},"data":{"content":[{"text":"summary"}]}}
{"type":"assistant/message","seq":11,"data":{"message":{"content":[]}}}
)")[0];
  EXPECT_EQ(outline(recording),
            "user: fix\nold: old\nstep: bash{} -> refused (error)\nedits 2 to less\nstep: tail\n"
            "user: summary\nkeeps 4 3\nstep:\n");
  EXPECT_EQ(bills(recording)[1], "m 5/6/0/0>7");
  EXPECT_EQ(bills(recording).back(), "side m 90/0/0/0>9");
}

TEST(Formats, PiFollowsItsTree) {
  const Recording recording = read(R"({"type":"session","version":3,"id":"s","cwd":"/p"}
{"type":"message","id":"0","parentId":null,"message":{"role":"system","content":"rules"}}
{"type":"message","id":"1","parentId":"0","message":{"role":"user","content":"fix"}}
{"type":"message","id":"2","parentId":"1","message":{"role":"assistant","model":"m","content":[{"type":"thinking","thinking":"hm"},{"type":"toolCall","id":"a","name":"bash","arguments":{}}],"usage":{"input":10,"cacheRead":20,"cacheWrite":40,"cacheWrite1h":0,"output":5,"cost":{"input":0.00003,"cacheRead":0.000006,"cacheWrite":0.00015,"output":0.000075}}}}
{"type":"message","id":"3","parentId":"2","message":{"role":"toolResult","toolCallId":"a","isError":true,"content":[{"type":"text","text":"Command exited with code 3"}]}}
{"type":"message","id":"4","parentId":"3","message":{"role":"assistant","model":"m","stopReason":"aborted","content":[],"usage":{"input":1}}}
{"type":"message","id":"5","parentId":"4","message":{"role":"user","content":"wrong"}}
{"type":"branch_summary","id":"6","parentId":"3","summary":"tried","usage":{"input":2}}
{"type":"message","id":"7","parentId":"6","message":{"role":"bashExecution","command":"ls","output":"a","excludeFromContext":true}}
{"type":"usage","id":"8","parentId":"7","kind":"cache_warm","model":"m","usage":{"cacheRead":70,"cacheWrite":4,"cacheWrite1h":4}}
{"type":"compaction","id":"9","parentId":"8","summary":"summary","firstKeptEntryId":"2","usage":{"input":3}}
{"type":"context_edit","id":"10","parentId":"9","targetId":"3","replacement":{"content":"less"}}
{"type":"context_edit","id":"11","parentId":"10","targetId":"6","replacement":null}
{"type":"session_info","id":"12","parentId":"11","name":"Named"}
{"type":"message","id":"13","parentId":"lost","message":{"role":"assistant","content":[]}}
)")[0];
  EXPECT_EQ(outline(recording), R"(user: fix
step: hm bash{} -> Command exited with code 3 (exit 3)
user: wrong
keeps 0 1
user: tried
user: summary
keeps 4 1
edits 1 to less
step:
)");
  EXPECT_THAT(bills(recording),
              ElementsAre("m 10/20/40/0>5", "m 0/0/0/0>0", "side m 1/0/0/0>0", "side m 2/0/0/0>0",
                          "side m 0/70/4/4>0", "side m 3/0/0/0>0"));
  EXPECT_EQ(recording.title + recording.directory, "Named/p");
  const Model model = with_recorded_prices(recording.models.at("m"));
  EXPECT_THAT((std::array{model.input_price, model.cache_read_price, model.cache_write_price,
                          model.output_price}),
              ElementsAre(3, 0.3, 3.75, 15));
}

TEST(RecordedPrices, AreTakenOnlyIfOneListExplainsEveryCost) {
  RecordedModel recorded;
  for (const Usage& usage :
       {Usage{2435, 1, 0, 20}, {134, 2436, 0, 20}, {66, 2570, 0, 20}, {900, 2700, 0, 31}}) {
    recorded.costs.push_back(
        {usage,
         static_cast<double>(20 * usage.input + usage.cache_read + 80 * usage.output) / 1e7});
  }
  EXPECT_EQ(with_recorded_prices(recorded).cache_read_price, 0.1);
  recorded.costs.back().dollars *= 2;
  EXPECT_EQ(with_recorded_prices(recorded).input_price, 0);
}

TEST(RecordedPrices, TakeTheUsualRatioForWhatCostsCannotTellApart) {
  RecordedModel recorded;
  for (const Usage& usage : {Usage{1, 0, 900, 20}, {1, 900, 50, 20}, {1, 950, 70, 20}}) {
    const size_t cost =
        400 * usage.input + 20 * usage.cache_read + 500 * usage.cache_write + 1600 * usage.output;
    recorded.costs.push_back({usage, static_cast<double>(cost) / 1e8});
  }
  const Model model = with_recorded_prices(recorded);
  EXPECT_THAT((std::array{model.input_price, model.cache_read_price, model.output_price}),
              ElementsAre(4, 0.2, 16));
}

TEST(Formats, NameTheCauseOfARefusal) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"name":"a package"})", "not a conversation"},
           {R"([{"role":"user","content":"fix"}])", "no answer"},
           {R"({"type":"session","version":5} {"type":"user/message"})", "format 5"},
           {R"([{"role":"assistant"},{"role":"Assistant"}])", "messages[1] has the role"}}) {
    EXPECT_THAT([&] { read(text); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace ctxfold::replay
