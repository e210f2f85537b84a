#include "formats/codecs.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <climits>

#include "text/strings.h"

namespace ctxfold::formats {
namespace {

bool names_seal(std::string_view name) {
  static const std::vector<std::string> names{"*signature*", "*encrypted*", "*redacted*",
                                              "*opaque*"};
  return text::any_glob_matches(names, name);
}

bool is_seal(const boost::json::key_value_pair& member) {
  const boost::json::string* written = member.value().if_string();
  if (written == nullptr)
    return member.value() == true ? names_seal(member.key()) : holds_seal(member.value());
  // As in {"type": "reasoning.encrypted", "data": "…"}.
  if (member.key() == "type") return names_seal(*written);
  if (written->empty() || !names_seal(member.key())) return false;
  // Pi's signature is whatever it must send back: a provider's whole block, or a field's name.
  const Json block = text::parse_or_null(*written);
  if (block.is_structured()) return holds_seal(block);
  return !text::is_one_of(*written, "reasoning reasoning_content reasoning_text");
}

// Chat Completions has no place for signed reasoning, so each gateway has made up its own.
bool has_signed_reasoning(const Json& message) {
  return !string_of(message, "reasoning_opaque").empty() ||      // Copilot
         holds_seal(member_of(message, "reasoning_details")) ||  // OpenRouter
         holds_seal(member_of(message, "thinking_blocks"));      // LiteLLM
}

}  // namespace

bool is_text_block(const Json& block, std::string_view type) {
  return member_of(block, "text").is_string() && (type.empty() || string_of(block, "type") == type);
}

std::string text_in(const Json& content, std::string_view type) {
  if (content.is_string()) return std::string(content.get_string());
  std::string joined;
  if (!content.is_array()) return joined;
  std::string_view separator;
  for (const Json& block : content.get_array()) {
    if (is_text_block(block, type))
      text::append(joined, std::exchange(separator, "\n"), string_of(block, "text"));
  }
  return joined;
}

std::string arguments_in(const Json& arguments) {
  if (arguments.is_string()) return std::string(arguments.get_string());
  return arguments.is_object() ? serialize(arguments) : "{}";
}

std::optional<int> exit_code_after(std::string_view label, std::string_view text) {
  const std::optional<size_t> code =
      text::consume(text, label) ? text::consume_number(text) : std::nullopt;
  return code ? std::optional(static_cast<int>(std::min<size_t>(*code, INT_MAX))) : std::nullopt;
}

bool holds_seal(const Json& value) {
  if (const boost::json::array* items = value.if_array())
    return std::ranges::any_of(*items, holds_seal);
  return value.is_object() && std::ranges::any_of(value.get_object(), is_seal);
}

Part read_tool_result(const Json& holder, std::string_view id_key) {
  Part part{.type = Part::Type::kTool,
            .text = text_in(member_of(holder, "content"), "text"),
            .call_id = std::string(string_of(holder, id_key)),
            .tool = std::string(string_of(holder, "name"))};
  // The format has one flag for a tool that failed and for a command that did.
  if (member_of(holder, "is_error") == true) {
    part.exit_code = exit_code_after("Exit code ", part.text);
    part.is_error = part.exit_code.value_or(0) == 0;
  }
  return part;
}

Entry read_anthropic_message(const Json& message, std::string_view role) {
  Entry entry{.role = role};
  const std::span<const Json> blocks = items_of(message, "content");
  for (const Json& block : blocks) {
    if (string_of(block, "type").ends_with("thinking"))
      entry.reason(string_of(block, "thinking"), holds_seal(block));
  }
  entry.say(text_in(member_of(message, "content"), "text"));
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Json& block = blocks[index];
    if (const std::string_view type = string_of(block, "type"); type == "tool_use") {
      entry.call(string_of(block, "id"), string_of(block, "name"),
                 arguments_in(member_of(block, "input")));
    } else if (type == "tool_result") {
      entry.results.push_back({read_tool_result(block, "tool_use_id"), index});
    }
  }
  return entry;
}

Usage read_anthropic_usage(const Json& usage) {
  return {.input = count_of(usage, "input_tokens"),
          .cache_read = count_of(usage, "cache_read_input_tokens"),
          .cache_write = count_of(usage, "cache_creation_input_tokens"),
          .output = count_of(usage, "output_tokens"),
          .cache_write_long =
              count_of(member_of(usage, "cache_creation"), "ephemeral_1h_input_tokens")};
}

Entry read_openai_message(const Json& message) {
  const std::string_view role = string_of(message, "role");
  if (role == "tool" || role == "function")
    return {.role = "tool", .results = {{read_tool_result(message, "tool_call_id")}}};
  Entry entry = read_anthropic_message(message, role);
  const auto blocks = static_cast<ptrdiff_t>(entry.parts.size());
  entry.reason(string_of(message, "reasoning_content"), has_signed_reasoning(message));
  std::ranges::rotate(entry.parts, entry.parts.begin() + blocks);
  for (const Json& call : items_of(message, "tool_calls")) {
    const bool custom = string_of(call, "type") == "custom";
    const Json& function = member_of(call, custom ? "custom" : "function");
    entry.call(string_of(call, "id"), string_of(function, "name"),
               arguments_in(custom ? function : member_of(function, "arguments")));
  }
  // The older form has one call, without an id.
  if (const Json& call = member_of(message, "function_call"); call.is_object())
    entry.call("", string_of(call, "name"), arguments_in(member_of(call, "arguments")));
  return entry;
}

bool has_response_items(std::span<const Json> list) {
  return std::ranges::any_of(list, [](const Json& item) {
    return string_of(item, "role").empty() &&
           text::is_one_of(string_of(item, "type"),
                           "function_call custom_tool_call local_shell_call reasoning");
  });
}

Entry read_response_item(const Json& item) {
  const std::string_view type = string_of(item, "type");
  const std::string_view id = string_of(item, "call_id");
  Entry entry{.role = string_of(item, "role")};
  if (!entry.role.empty()) {
    entry.say(text_in(member_of(item, "content")));
  } else if (type.ends_with("_output")) {
    entry.role = "tool";
    entry.results.push_back({.part = {.type = Part::Type::kTool,
                                      .text = text_in(member_of(item, "output")),
                                      .call_id = std::string(id)},
                             .key = "output"});
  } else if (type == "reasoning") {
    entry.reason(text_in(member_of(item, "summary")), holds_seal(item));
  } else if (type == "function_call") {
    entry.call(id, string_of(item, "name"), arguments_in(member_of(item, "arguments")));
  } else if (type == "custom_tool_call") {
    entry.call(id, string_of(item, "name"),
               serialize(boost::json::object{{"input", string_of(item, "input")}}));
  } else if (type == "local_shell_call") {
    entry.call(id, "shell", arguments_in(member_of(item, "action")));
  }
  if (entry.role.empty() && (type == "reasoning" || !entry.parts.empty())) entry.role = "assistant";
  return entry;
}

Usage read_response_usage(const Json& usage) {
  const Json& details = member_of(usage, "input_tokens_details");
  // Codex records the cached tokens beside the others.
  const size_t read =
      std::max(count_of(details, "cached_tokens"), count_of(usage, "cached_input_tokens"));
  const size_t written = count_of(details, "cache_write_tokens");
  return {.input = std::max(count_of(usage, "input_tokens"), read + written) - read - written,
          .cache_read = read,
          .cache_write = written,
          .output = count_of(usage, "output_tokens"),
          .cache_write_long =
              count_of(member_of(details, "cache_write_tokens_details"), "ttl_12h_tokens")};
}

}  // namespace ctxfold::formats
