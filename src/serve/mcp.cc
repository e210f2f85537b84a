#include "serve/mcp.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "ctxfold/archive.h"
#include "formats/json_spans.h"
#include "formats/members.h"
#include "serve/line_stream.h"
#include "serve/wire.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::serve {
namespace {

namespace json = boost::json;
using formats::member_of, formats::string_of;

// MCP gives a server no conversation id.
constexpr const char* kConversation = "mcp";
constexpr std::string_view kNewestProtocol = "2025-11-25";
constexpr std::string_view kOlderProtocols = "2024-11-05 2025-03-26 2025-06-18";

enum class Code {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602
};

json::object failure(Code code, std::string_view message) {
  return {{"error", json::object{{"code", static_cast<int>(code)}, {"message", message}}}};
}

json::object addressed(json::object reply, const json::value& id = nullptr) {
  reply["jsonrpc"] = "2.0";
  reply["id"] = id;
  return reply;
}

json::object initialize(const json::value& params) {
  const std::string_view asked = string_of(params, "protocolVersion");
  const bool older = text::is_one_of(asked, kOlderProtocols);
  return {{"protocolVersion", older ? asked : kNewestProtocol},
          {"capabilities", json::object{{"tools", json::object()}}},
          {"serverInfo", json::object{{"name", "ctxfold"}, {"version", CTXFOLD_VERSION}}}};
}

json::array list_tools(const Engine& engine) {
  json::array tools;
  const auto add = [&](std::string_view name, std::string_view what, std::string_view schema) {
    tools.push_back(
        json::object{{"name", name}, {"description", what}, {"inputSchema", json::parse(schema)}});
  };
  add("headroom_compress",
      "Fold a long text. Its last line has a hash that retrieves the original.",
      R"({"type":"object","properties":{"content":{"type":"string"}},"required":["content"]})");
  for (const ToolDefinition& tool : engine.tools()) {
    if (text::is_one_of(tool.name, "headroom_retrieve headroom_stats"))
      add(tool.name, tool.description, tool.parameters);
  }
  return tools;
}

// The marker may come from `ctxfold compress` or from a host, so any original of this user will do.
bool adopt_original(Engine& engine, const json::value& arguments) {
  std::string_view given = string_of(arguments, "hash");
  if (text::is_blank(given)) given = string_of(arguments, "id");
  given = text::trim(given);
  if (given.ends_with(']')) given.remove_suffix(1);
  const std::string hash = text::lowercase(text::last_bytes(given, text::kDigestLength));
  return text::is_digest(hash) && Archive(engine).share(hash, kConversation);
}

json::object call_tool(Engine& engine, std::string_view name, const json::value& arguments) {
  std::string reply;
  bool failed = true;
  try {
    const bool missing = name == "headroom_retrieve" && !adopt_original(engine, arguments);
    reply =
        engine.call_tool(name, arguments.is_null() ? "{}" : serialize(arguments), kConversation);
    failed = missing || reply.starts_with(text::concat(name, " failed: "));
  } catch (const std::exception& error) {
    reply = text::concat(name, " failed: ", error.what(), '.');
  }
  const json::object block{{"type", "text"}, {"text", text::to_valid_utf8(reply)}};
  return {{"content", json::array(1, block)}, {"isError", failed}};
}

json::object perform(Engine& engine, std::string_view method, const json::value& params) {
  if (method == "initialize") return {{"result", initialize(params)}};
  if (method == "ping") return {{"result", json::object()}};
  if (method == "tools/list") return {{"result", json::object{{"tools", list_tools(engine)}}}};
  if (method != "tools/call")
    return failure(Code::kMethodNotFound, "there is no method " + text::abbreviate(method, 80));
  const std::string_view name = string_of(params, "name");
  if (name != "headroom_compress" && name != "headroom_retrieve" && name != "headroom_stats")
    return failure(Code::kInvalidParams, "there is no tool named " + text::abbreviate(name, 80));
  const json::value& arguments = member_of(params, "arguments");
  if (!arguments.is_null() && !arguments.is_object())
    return failure(Code::kInvalidParams, "arguments must be an object");
  return {{"result", call_tool(engine, name, arguments)}};
}

// Null for a message that takes no reply: a notification, or a client's own reply.
json::value answer_message(Engine& engine, const json::value& message) {
  const std::string_view method = string_of(message, "method");
  const json::value& id = member_of(message, "id");
  const bool is_reply =
      !member_of(message, "result").is_null() || !member_of(message, "error").is_null();
  if (method.empty() ? is_reply : id.is_null()) return nullptr;
  if (method.empty()) return addressed(failure(Code::kInvalidRequest, "there is no method"), id);
  return addressed(perform(engine, method, member_of(message, "params")), id);
}

json::value answer_line(Engine& engine, const LineStream::Line& line) {
  if (line.too_long)
    return addressed(failure(Code::kInvalidRequest, "a message is larger than 256 MiB"));
  if (text::is_blank(line.text)) return nullptr;
  json::error_code error;
  const json::value parsed =
      json::parse(formats::without_lone_surrogates(std::string(line.text)), error);
  if (error) return addressed(failure(Code::kParseError, error.message()));
  if (!parsed.is_array() || parsed.get_array().empty()) return answer_message(engine, parsed);
  json::array replies;
  for (const json::value& message : parsed.get_array()) {
    if (json::value reply = answer_message(engine, message); !reply.is_null())
      replies.push_back(std::move(reply));
  }
  return replies.empty() ? json::value() : json::value(std::move(replies));
}

}  // namespace

void serve_mcp(const Setup& setup) {
  Engine engine(setup);
  LineStream stream(kLargestFrame);
  while (const auto line = stream.read()) {
    const json::value reply = answer_line(engine, *line);
    if (!reply.is_null() && !LineStream::write(serialize(reply))) return;
    engine.tidy();
  }
}

}  // namespace ctxfold::serve
