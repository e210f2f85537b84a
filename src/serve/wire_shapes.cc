#include "serve/wire_shapes.h"

#include <algorithm>
#include <boost/json/parse.hpp>

namespace ctxfold::serve {
namespace {

namespace json = boost::json;

const json::value* member(const json::object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  return value == nullptr || value->is_null() ? nullptr : value;
}

std::string string_at(const json::object& object, std::string_view key) {
  return std::string(text_at(object, key));
}

double number_at(const json::object& object, std::string_view key) {
  const json::value* value = member(object, key);
  return value == nullptr ? 0 : value->to_number<double>();
}

// Hosts' counts and times can be fractions, or below zero after a subtraction.
size_t count_at(const json::object& object, std::string_view key) {
  return static_cast<size_t>(std::clamp(number_at(object, key), 0.0, 1e15));
}

bool flag_at(const json::object& object, std::string_view key) {
  const json::value* value = member(object, key);
  return value != nullptr && value->as_bool();
}

std::optional<int> exit_code_at(const json::object& object) {
  if (member(object, "exitCode") == nullptr) return std::nullopt;
  return static_cast<int>(std::clamp(number_at(object, "exitCode"), -1e9, 1e9));
}

Part read_part(const json::object& part) {
  const std::string_view type = text_at(part, "type");
  return {.type = type == "tool"        ? Part::Type::kTool
                  : type == "reasoning" ? Part::Type::kReasoning
                                        : Part::Type::kText,
          .id = string_at(part, "id"),
          .text = string_at(part, "text"),
          .call_id = string_at(part, "callId"),
          .tool = string_at(part, "tool"),
          .arguments = string_at(part, "arguments"),
          .exit_code = exit_code_at(part),
          .is_error = flag_at(part, "isError"),
          .cleared = flag_at(part, "cleared")};
}

Message read_message(const json::object& object) {
  Message message{.role = text_at(object, "role") == "assistant" ? Message::Role::kAssistant
                                                                 : Message::Role::kUser,
                  .started_ms = static_cast<int64_t>(count_at(object, "startedMs")),
                  .ended_ms = static_cast<int64_t>(count_at(object, "endedMs"))};
  for (const json::value& part : object.at("parts").as_array())
    message.parts.push_back(read_part(part.as_object()));
  if (const json::value* usage = member(object, "usage")) {
    const json::object& tokens = usage->as_object();
    message.usage = {count_at(tokens, "input"), count_at(tokens, "cacheRead"),
                     count_at(tokens, "cacheWrite"), count_at(tokens, "output")};
  }
  return message;
}

json::object write_proxy(const Description::Proxy& proxy) {
  return {{"url", proxy.url},
          {"allowRemote", proxy.allow_remote},
          {"timeoutMs", proxy.timeout_ms},
          {"renameToolCalls", proxy.rename_tool_calls},
          {"minMessageChars", proxy.min_message_chars},
          {"minContextTokens", proxy.min_context_tokens}};
}

}  // namespace

std::string_view text_at(const json::object& object, std::string_view key) {
  const json::value* value = member(object, key);
  return value == nullptr ? "" : std::string_view(value->as_string());
}

Setup read_setup(const json::object& request) {
  Setup setup{.options = string_at(request, "options"),
              .worktree = string_at(request, "worktree"),
              .host = string_at(request, "host")};
  if (const json::value* folders = member(request, "spillFolders")) {
    for (const json::value& folder : folders->as_array())
      setup.spill_folders.emplace_back(folder.as_string());
  }
  return setup;
}

ToolOutput read_output(const json::object& request) {
  return {.conversation = string_at(request, "conversation"),
          .call_id = string_at(request, "callId"),
          .tool = string_at(request, "tool"),
          .arguments = string_at(request, "arguments"),
          .text = text_at(request, "text"),
          .user_request = string_at(request, "userRequest"),
          .exit_code = exit_code_at(request),
          .is_error = flag_at(request, "isError"),
          .saved_file = string_at(request, "savedFile"),
          .whole = text_at(request, "whole")};
}

History read_history(const json::object& request) {
  History history{.conversation = string_at(request, "conversation"),
                  .kept = count_at(request, "kept"),
                  .frozen = count_at(request, "frozen")};
  for (const json::value& message : request.at("messages").as_array())
    history.messages.push_back(read_message(message.as_object()));
  if (const json::value* value = member(request, "model")) {
    const json::object& model = value->as_object();
    history.model = {number_at(model, "inputPrice"),     number_at(model, "outputPrice"),
                     number_at(model, "cacheReadPrice"), number_at(model, "cacheWritePrice"),
                     count_at(model, "contextLimit"),    string_at(model, "provider")};
  }
  return history;
}

json::object write_description(Engine& engine) {
  const Description& options = engine.describe();
  json::array tools;
  for (const ToolDefinition& tool : engine.tools()) {
    tools.push_back(json::object{{"name", tool.name},
                                 {"description", tool.description},
                                 {"parameters", json::parse(tool.parameters)}});
  }
  json::object description{{"version", CTXFOLD_VERSION},
                           {"enabled", options.enabled},
                           {"fewestBytes", options.fewest_bytes},
                           {"trustsShellSpills", options.trusts_shell_spills},
                           {"excludeProviders", json::array(options.exclude_providers.begin(),
                                                            options.exclude_providers.end())},
                           {"tools", std::move(tools)}};
  if (!options.proxy.url.empty()) description["proxy"] = write_proxy(options.proxy);
  return description;
}

json::object write_folded(const Folded& folded) {
  json::object reply{{"reason", folded.reason}};
  if (folded.view) {
    reply.insert({{"view", *folded.view},
                  {"hash", folded.hash},
                  {"strategy", folded.strategy},
                  {"tokensBefore", folded.tokens_before},
                  {"tokensAfter", folded.tokens_after}});
  }
  if (folded.always_preserved) reply["always"] = true;
  if (!folded.trace.empty()) reply["trace"] = json::parse(folded.trace);
  return reply;
}

json::object write_plan(const Plan& plan) {
  json::array replacements;
  for (const Replacement& replacement : plan.replacements) {
    json::object entry{{"message", replacement.message}, {"part", replacement.part}};
    if (replacement.text) entry["text"] = *replacement.text;
    replacements.push_back(std::move(entry));
  }
  json::object reply;
  reply["replacements"] = std::move(replacements);
  if (plan.out_of_sync) reply["outOfSync"] = true;
  if (!plan.log.empty()) reply["log"] = plan.log;
  if (!plan.warning.empty()) reply["warning"] = plan.warning;
  return reply;
}

}  // namespace ctxfold::serve
