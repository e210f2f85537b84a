// One codec for each wire format. Each reads one entry of a request's list, or a response's
// `usage`, and passes over blocks and members that it does not know.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ctxfold/conversation.h"
#include "text/json.h"

namespace ctxfold::formats {

using text::count_of, text::items_of, text::Json, text::member_of, text::number_of, text::string_of;

// Whether a block of content holds text. An empty `type` stands for any.
bool is_text_block(const Json& block, std::string_view type);
// A string, or the texts of such blocks in a list, joined by newlines.
std::string text_in(const Json& content, std::string_view type = {});
// A call's arguments as JSON, whether they were written as an object or as a string.
std::string arguments_in(const Json& arguments);
// The number at the start of `text`, after `label`.
std::optional<int> exit_code_after(std::string_view label, std::string_view text);
// Whether a block of reasoning, or what a host keeps beside one, holds a signature or an encrypted
// form. Each provider, gateway and host has its own place and name for those.
bool holds_seal(const Json& value);

struct Entry {
  struct Result {
    Part part;                         // names its call by id; only some formats name the tool
    std::optional<size_t> block;       // the one in the entry's content that holds it, if any
    std::string_view key = "content";  // of its text, in that block or else in the entry
  };

  std::string_view role;    // as written; "assistant" or "tool" for an item that has none
  std::vector<Part> parts;  // reasoning, text, and calls without their results
  std::vector<Result> results;
  std::string text;  // what a user or the system said

  void say(std::string said) {
    if (role != "assistant")
      text = std::move(said);
    else if (!said.empty())
      parts.push_back({.text = std::move(said)});
  }
  void reason(std::string_view thought, bool is_signed) {
    if (thought.empty() && !is_signed) return;
    parts.push_back(
        {.type = Part::Type::kReasoning, .text = std::string(thought), .is_signed = is_signed});
  }
  void call(std::string_view id, std::string_view tool, std::string arguments) {
    parts.push_back({.type = Part::Type::kTool,
                     .call_id = std::string(id),
                     .tool = std::string(tool),
                     .arguments = std::move(arguments)});
  }
};

// Anthropic's Messages API: reasoning, calls and results are blocks of a message's content.
Entry read_anthropic_message(const Json& message, std::string_view role);
Usage read_anthropic_usage(const Json& usage);
// A `tool_result` block. Clients also put its `is_error` on OpenAI's tool messages.
Part read_tool_result(const Json& holder, std::string_view id_key);

// OpenAI's Chat Completions: calls stand beside a message's content, and each result is a message.
// Gateways put Anthropic's blocks into these messages, so this reads those too.
Entry read_openai_message(const Json& message);

// OpenAI's Responses API: only there are reasoning, each call and each result items of their own.
bool has_response_items(std::span<const Json> list);
Entry read_response_item(const Json& item);
Usage read_response_usage(const Json& usage);

}  // namespace ctxfold::formats
