#include <boost/json/serialize.hpp>

#include "ctxfold/archive.h"
#include "serve/http/service.h"
#include "text/digest.h"
#include "text/json.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::http {
namespace {

namespace json = boost::json;
using text::member_of, text::string_of;

// The whole original with its counts, or "error" with the cause of the miss.
json::object look_up(Service& service, std::string_view given) {
  const std::string hash = text::lowercase(given);
  Engine& engine = service.engine;
  const Retrieved original =
      engine.retrieve({.hash = hash, .mode = "full", .max_chars = SIZE_MAX, .paged = false});
  const Lookup lookup =
      original.found || text::is_digest(hash) ? Archive(engine).inspect(hash) : Lookup();
  if (!original.found) {
    const bool expired = lookup.status == Lookup::Status::kExpired;
    const int64_t ttl_seconds = engine.describe().storage.ttl_ms / 1000;
    return {{"error", text::concat(original.text, " An original is kept for ", ttl_seconds,
                                   " seconds after its last use.")},
            {"hash", hash},
            {"status", expired ? "expired" : "missing"},
            {"ttl_seconds", ttl_seconds}};
  }
  const size_t tokens = text::estimate_tokens(original.text);
  const std::string tool = text::to_valid_utf8(original.tool);
  return {{"hash", hash},
          {"original_content", text::to_valid_utf8(original.text)},
          {"original_tokens", tokens},
          {"original_item_count", text::count_lines(original.text)},
          {"compressed_item_count", text::count_lines(lookup.entry.view)},
          {"tool_name", tool},
          {"retrieval_count", service.traffic.retrieved(hash, tool, tokens)}};
}

std::string hash_in_call(const json::value& call, std::string_view provider) {
  const json::value& function = provider == "openai"   ? member_of(call, "function")
                                : provider == "google" ? member_of(call, "functionCall")
                                                       : call;
  // The npm client turns every key of a request into snake case.
  const json::value& named = function.is_object() ? function : member_of(call, "function_call");
  const json::value arguments = provider == "openai"
                                    ? text::parse_or_null(string_of(named, "arguments"))
                                    : member_of(named, provider == "google" ? "args" : "input");
  const std::string hash = text::lowercase(string_of(arguments, "hash"));
  const bool hex = hash.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (string_of(named, "name") != "headroom_retrieve" || !hex ||
      (hash.size() != 12 && hash.size() != 24))
    throw invalid_request(
        "tool_call must call headroom_retrieve with a hash of 12 or 24 hex digits");
  return hash;
}

json::object tool_result(const json::value& call, std::string_view provider,
                         const std::string& content) {
  const std::string_view id = string_of(call, "id");
  if (provider == "openai") return {{"role", "tool"}, {"tool_call_id", id}, {"content", content}};
  if (provider == "anthropic")
    return {{"type", "tool_result"}, {"tool_use_id", id}, {"content", content}};
  return {{"functionResponse", json::object{{"name", "headroom_retrieve"},
                                            {"response", json::object{{"content", content}}}}}};
}

}  // namespace

Response retrieve(Service& service, Request& request) {
  const std::string hash = request.method == "GET"
                               ? request.path.substr(request.path.rfind('/') + 1)
                               : std::string(string_of(JsonBody(request).value, "hash"));
  if (hash.empty()) throw invalid_request("hash must be given, as a string");
  const json::object found = look_up(service, hash);
  if (found.contains("error")) return detail_response(404, found.at("error").get_string());
  return {200, serialize(found)};
}

Response retrieve_tool_call(Service& service, Request& request) {
  const JsonBody body(request);
  const bool named = !member_of(body.value, "provider").is_null();
  const std::string_view provider = named ? string_of(body.value, "provider") : "anthropic";
  if (provider != "anthropic" && provider != "openai" && provider != "google")
    throw invalid_request("provider must be one of anthropic, openai, google");
  const json::value& call = member_of(body.value, "tool_call");
  const json::object data = look_up(service, hash_in_call(call, provider));
  return {200, serialize(json::object{{"tool_result", tool_result(call, provider, serialize(data))},
                                      {"success", !data.contains("error")},
                                      {"data", data}})};
}

}  // namespace ctxfold::http
