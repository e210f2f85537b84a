#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "ctxfold/ctxfold.h"
#include "formats/chat.h"
#include "formats/codecs.h"
#include "formats/json_spans.h"

namespace ctxfold::formats {
namespace {

using boost::json::parse;
using ::testing::ElementsAre;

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
  const Chat chat = read_chat(parse(R"([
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

TEST(Chat, ReadsItemsOfTheResponsesApiAsSteps) {
  const boost::json::array list = parse(R"([
    {"role": "user", "content": [{"type": "input_text", "text": "fix"}]},
    {"type": "reasoning", "summary": [], "encrypted_content": "x"},
    {"type": "web_search_call"},
    {"type": "function_call", "call_id": "a", "name": "shell", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "a", "output": [{"type": "input_text", "text": "b"}]}])")
                                      .as_array();
  const Chat chat = read_chat(list);
  ASSERT_EQ(chat.messages.size(), 2);
  EXPECT_TRUE(chat.messages[1].parts.at(0).is_signed);
  const Chat::Result& result = chat.results.at(0);
  EXPECT_EQ(chat.requests[result.request] + chat.part(result).tool + chat.part(result).text,
            "fixshellb");
  EXPECT_EQ(content_with_text(list, result, "c"),
            parse(R"([{"type": "input_text", "text": "c"}])"));
}

TEST(Codecs, TellACommandThatFailedFromAToolThatDid) {
  const auto result = [](std::string_view text) {
    return read_tool_result({{"is_error", true}, {"content", text}}, "id");
  };
  EXPECT_EQ(result("Exit code 3\nno").exit_code, 3);
  EXPECT_FALSE(result("Exit code 3\nno").is_error);
  EXPECT_TRUE(result("no such file").is_error);
}

TEST(Codecs, FindSignedReasoningWhereverItStands) {
  const auto is_signed = [](const std::string& members) {
    const Json message = parse(R"({"role": "assistant", )" + members + '}');
    return read_openai_message(message).parts.at(0).is_signed;
  };
  for (const char* members :
       {R"("content": [{"type": "thinking", "thinking": "", "signature": "s"}])",
        R"("content": [{"type": "redacted_thinking", "data": "d"}])",
        R"("reasoning_details": [{"type": "reasoning.encrypted", "data": "d"}])",
        R"("thinking_blocks": [{"signature": "s"}], "content": "said")",
        R"("reasoning_opaque": "d")"})
    EXPECT_TRUE(is_signed(members)) << members;
  EXPECT_FALSE(is_signed(R"("reasoning_content": "hm")"));
}

TEST(Codecs, CountEachInputTokenOnce) {
  const auto counts = [](const Usage& usage) {
    return std::vector{usage.input, usage.cache_read, usage.cache_write, usage.cache_write_long,
                       usage.output};
  };
  EXPECT_THAT(
      counts(read_anthropic_usage(parse(R"({"input_tokens": 1, "cache_read_input_tokens": 20,
    "cache_creation_input_tokens": 300, "cache_creation": {"ephemeral_1h_input_tokens": 100},
    "output_tokens": 4})"))),
      ElementsAre(1, 20, 300, 100, 4));
  EXPECT_THAT(counts(read_response_usage(parse(R"({"input_tokens": 321, "output_tokens": 4,
    "input_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 300,
    "cache_write_tokens_details": {"ttl_12h_tokens": 100}}})"))),
              ElementsAre(1, 20, 300, 100, 4));
}

}  // namespace
}  // namespace ctxfold::formats
