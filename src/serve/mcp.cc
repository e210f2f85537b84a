// A Model Context Protocol server: JSON-RPC, one message a line.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "ctxfold/archive.h"
#include "formats/json_spans.h"
#include "serve/line_stream.h"
#include "serve/wire.h"
#include "text/json.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::serve {
namespace {

namespace json = boost::json;
using text::member_of, text::string_of;

// In this revision each request names the version. Before it, `initialize` agrees on one.
constexpr std::string_view kStatelessProtocol = "2026-07-28";
constexpr std::string_view kLastAgreedProtocol = "2025-11-25";
constexpr std::string_view kOlderProtocols = "2024-11-05 2025-03-26 2025-06-18";
constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
constexpr int kCacheMs = 3'600'000;

struct Server {
  Engine engine;
  bool is_initialized = false;  // so the older rules hold from now on
  bool has_stateless_client = false;
};

enum class Code {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kUnsupportedVersion = -32022
};

json::object success(json::object result) { return {{"result", std::move(result)}}; }

json::object failure(Code code, std::string_view message) {
  return {{"error", json::object{{"code", static_cast<int>(code)}, {"message", message}}}};
}

json::object addressed(json::object reply, const json::value& id = nullptr) {
  reply["jsonrpc"] = "2.0";
  reply["id"] = id;
  return reply;
}

json::object capabilities() { return {{"tools", json::object()}}; }
json::object server_info() { return {{"name", "ctxfold"}, {"version", CTXFOLD_VERSION}}; }

// MCP gives a server no conversation id.
constexpr const char* kConversation = "mcp";

// The marker may come from `ctxfold compress` or from a host, so any original of this user will do.
bool adopt_original(Engine& engine, const json::value& arguments) {
  const std::string_view hash = string_of(arguments, "hash");
  return Archive(engine).share(text::is_blank(hash) ? string_of(arguments, "id") : hash,
                               kConversation);
}

json::array list_mcp_tools(const Engine& engine) {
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

json::object call_mcp_tool(Engine& engine, std::string_view name, const json::value& arguments) {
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

json::object serve_tools(Engine& engine, std::string_view method, const json::value& params) {
  if (method == "tools/list") return success({{"tools", list_mcp_tools(engine)}});
  if (method != "tools/call")
    return failure(Code::kMethodNotFound, "there is no method " + text::abbreviate(method, 80));
  const std::string_view name = string_of(params, "name");
  if (!text::is_one_of(name, "headroom_compress headroom_retrieve headroom_stats"))
    return failure(Code::kInvalidParams, "there is no tool named " + text::abbreviate(name, 80));
  const json::value& arguments = member_of(params, "arguments");
  if (!arguments.is_null() && !arguments.is_object())
    return failure(Code::kInvalidParams, "arguments must be an object");
  return success(call_mcp_tool(engine, name, arguments));
}

json::object perform_statelessly(Engine& engine, std::string_view method,
                                 const json::value& params) {
  const json::value& meta = member_of(params, "_meta");
  const std::string_view version = string_of(meta, kVersionKey);
  const json::array supported(1, json::string(kStatelessProtocol));
  if (!version.empty() && version != kStatelessProtocol) {
    json::object reply = failure(Code::kUnsupportedVersion, "unsupported protocol version");
    reply["error"].get_object()["data"] = {{"supported", supported}, {"requested", version}};
    return reply;
  }
  if (version.empty() || !member_of(meta, kCapabilitiesKey).is_object()) {
    return failure(Code::kInvalidParams,
                   text::concat("params._meta must hold ", kVersionKey, " and ", kCapabilitiesKey,
                                "; older clients send initialize first"));
  }
  json::object reply =
      method == "server/discover"
          ? success({{"supportedVersions", supported}, {"capabilities", capabilities()}})
          : serve_tools(engine, method, params);
  if (!reply.contains("result")) return reply;
  json::object& result = reply["result"].get_object();
  result["resultType"] = "complete";
  result["_meta"] = json::object{{"io.modelcontextprotocol/serverInfo", server_info()}};
  // The tools depend on the user's options.
  if (method != "tools/call") result.insert({{"ttlMs", kCacheMs}, {"cacheScope", "private"}});
  return reply;
}

json::object perform(Server& server, std::string_view method, const json::value& params) {
  if (method == "initialize") {
    server.is_initialized = true;
    const std::string_view asked = string_of(params, "protocolVersion");
    const std::string_view agreed =
        text::is_one_of(asked, kOlderProtocols) ? asked : kLastAgreedProtocol;
    return success({{"protocolVersion", agreed},
                    {"capabilities", capabilities()},
                    {"serverInfo", server_info()}});
  }
  const json::value& meta = member_of(params, "_meta");
  server.has_stateless_client = server.has_stateless_client || method == "server/discover" ||
                                !member_of(meta, kVersionKey).is_null() ||
                                !member_of(meta, kCapabilitiesKey).is_null();
  // A client that shows no sign of the new revision is an older one, even if it skips `initialize`.
  if (server.has_stateless_client && !server.is_initialized)
    return perform_statelessly(server.engine, method, params);
  if (method == "ping") return success({});
  return serve_tools(server.engine, method, params);
}

// Null for a message that takes no reply: a notification, or a client's own reply.
json::value answer_message(Server& server, const json::value& message) {
  const std::string_view method = string_of(message, "method");
  const json::value& id = member_of(message, "id");
  const bool is_reply =
      !member_of(message, "result").is_null() || !member_of(message, "error").is_null();
  if (method.empty() ? is_reply : id.is_null()) return nullptr;
  if (method.empty()) return addressed(failure(Code::kInvalidRequest, "there is no method"), id);
  return addressed(perform(server, method, member_of(message, "params")), id);
}

json::value answer_line(Server& server, const LineStream::Line& line) {
  if (line.too_long)
    return addressed(failure(Code::kInvalidRequest, "a message is larger than 256 MiB"));
  if (text::is_blank(line.text)) return nullptr;
  boost::system::error_code error;
  const json::value parsed =
      json::parse(formats::without_lone_surrogates(std::string(line.text)), error);
  if (error) return addressed(failure(Code::kParseError, error.message()));
  if (!parsed.is_array() || parsed.get_array().empty()) return answer_message(server, parsed);
  json::array replies;
  for (const json::value& message : parsed.get_array()) {
    if (json::value reply = answer_message(server, message); !reply.is_null())
      replies.push_back(std::move(reply));
  }
  return replies.empty() ? json::value() : json::value(std::move(replies));
}

}  // namespace

void serve_mcp(const Setup& setup) {
  Server server{Engine(setup)};
  LineStream stream(kLargestFrame);
  while (const auto line = stream.read()) {
    const json::value reply = answer_line(server, *line);
    if (!reply.is_null() && !LineStream::write(serialize(reply))) return;
    while (server.engine.tidy() && !stream.has_input(kRestBetweenTidying)) {
    }
  }
}

}  // namespace ctxfold::serve
