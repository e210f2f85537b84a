#include "serve/wire_shapes.h"

#include <algorithm>
#include <boost/json/array.hpp>
#include <boost/json/parse.hpp>
#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include "formats/codecs.h"

#include "models/terms.h"

namespace ctxfold::serve::wire {
namespace {

namespace json = boost::json;

std::optional<int> exit_code_at(const text::Fields& object) {
  const auto code = object.number("exitCode");
  return code ? std::optional(static_cast<int>(std::clamp(*code, -1e9, 1e9))) : std::nullopt;
}

Part read_part(const text::Fields& part) {
  const Part::Type type =
      part.choice<Part::Type>("type", "text reasoning tool image unfinishedcall")
          .value_or(Part::Type::kText);
  const bool is_image = type == Part::Type::kImage;
  return {.type = type,
          .id = part.string("id"),
          .text = is_image ? "" : part.string("text"),
          .call_id = part.string("callId"),
          .tool = part.string("tool"),
          .arguments = part.string("arguments"),
          .exit_code = exit_code_at(part),
          .is_error = part.is_set("isError"),
          .cleared = part.is_set("cleared"),
          .stored = part.is_set("stored"),
          .is_signed = is_signed(part),
          .injected = part.is_set("injected"),
          .image = is_image ? part.string("text") : ""};
}

Message read_message(const text::Fields& object) {
  Message message{
      .role = object.view("role") == "assistant" ? Message::Role::kAssistant : Message::Role::kUser,
      .parts = object.list("parts", read_part),
      .started_ms = object.milliseconds("startedMs"),
      .ended_ms = object.milliseconds("endedMs"),
      .model = object.string("model")};
  message.usage = read_usage(object);
  return message;
}

Replacement read_replacement(const text::Fields& object) {
  Replacement replacement{.message = object.amount("message"),
                          .part = object.amount("part"),
                          .receipt = object.string("receipt")};
  if (object.find("text") != nullptr) replacement.text = object.string("text");
  return replacement;
}

ToolOutput::Piece read_piece(const text::Fields& piece) {
  return {.text = piece.string("text"), .file = piece.string("file")};
}

json::array write_texts(const std::vector<std::string>& texts) {
  return json::array(texts.begin(), texts.end());
}

json::object write_proxy(const Description::Proxy& proxy) {
  return {{"url", proxy.url},
          {"allowRemote", proxy.allow_remote},
          {"timeoutMs", proxy.timeout_ms},
          {"renameToolCalls", proxy.rename_tool_calls}};
}

}  // namespace

bool is_signed(const text::Fields& holder) {
  const text::Json* beside = holder.find("beside");
  return holder.is_set("isSigned") || (beside != nullptr && formats::holds_seal(*beside));
}

Setup read_setup(const text::Fields& request) {
  return {.options = request.string("options"),
          .worktree = request.string("worktree"),
          .host = request.string("host"),
          .guards_writes = !request.is_set("unguarded")};
}

ToolCall read_call(const text::Fields& call) {
  return {call.string("tool"), call.string("arguments")};
}

ToolOutput read_output(const text::Fields& request) {
  ToolOutput output{.conversation = request.string("conversation"),
                    .call_id = request.string("callId"),
                    .tool = request.string("tool"),
                    .arguments = request.string("arguments"),
                    .text = request.view("text"),
                    .user_request = request.string("userRequest"),
                    .exit_code = exit_code_at(request),
                    .is_error = request.is_set("isError"),
                    .saved_file = request.string("savedFile"),
                    .whole = request.view("whole"),
                    .can_retrieve = !request.is_set("cannotRetrieve")};
  output.saved_parts = request.list("savedParts", read_piece);
  output.cut_later = request.is_set("cutLater");
  output.provider = request.string("provider");
  output.inner_calls = request.list("innerCalls", read_call);
  return output;
}

Usage read_usage(const text::Fields& holder) {
  const auto tokens = holder.object("usage");
  if (!tokens) return {};
  return {tokens->amount("input"), tokens->amount("cacheRead"), tokens->amount("cacheWrite"),
          tokens->amount("output"), tokens->amount("cacheWriteLong")};
}

Model read_model(const text::Fields& request) {
  const auto model = request.object("model");
  if (!model) return {};
  return {.input_price = model->number("inputPrice").value_or(0),
          .output_price = model->number("outputPrice").value_or(0),
          .cache_read_price = model->number("cacheReadPrice").value_or(0),
          .cache_write_price = model->number("cacheWritePrice").value_or(0),
          .context_limit = model->amount("contextLimit"),
          .provider = model->string("provider"),
          .id = model->string("id"),
          .route = model->string("route"),
          .cache_lifetime_ms = model->milliseconds("cacheLifetimeMs"),
          .keeps_warm_ms = model->milliseconds("keepsWarmMs")};
}

History read_history(const text::Fields& request) {
  if (request.find("messages") == nullptr) throw Error("a plan needs \"messages\"");
  History history{.conversation = request.string("conversation"),
                  .kept = request.amount("kept"),
                  .messages = request.list("messages", read_message),
                  .model = read_model(request),
                  .frozen = request.amount("frozen"),
                  .arrival_only = request.is_set("arrivalOnly"),
                  .can_retrieve = !request.is_set("cannotRetrieve"),
                  .time_limit_ms = request.milliseconds("timeLimitMs"),
                  .plan_history = !request.is_set("compactionOnly"),
                  .title = request.string("title"),
                  .keeps_reasoning = request.is_set("keepsReasoning"),
                  .compact_now = request.is_set("compactNow")};
  text::assign(history.compaction,
               request.choice<History::Compacting>("compaction", "never eachrequest stored"));
  if (const auto sent = request.object("lastSent")) {
    history.last_sent = {sent->amount("messages"), sent->list("replacements", read_replacement)};
    if (const auto made = sent->object("compaction")) {
      history.last_sent->compaction = {made->string("record"), made->amount("firstKept"),
                                       made->amount("reasoningFrom")};
    }
  }
  return history;
}

json::object write_description(const Engine& engine) {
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
                           {"markOpenings", write_texts(options.mark_openings)},
                           {"excludeProviders", write_texts(options.exclude_providers)},
                           {"warnings", write_texts(options.warnings)},
                           {"tools", std::move(tools)}};
  if (!options.proxy.url.empty()) description["proxy"] = write_proxy(options.proxy);
  const Description::Storage& storage = options.storage;
  if (!storage.in_memory) description["sent"] = json::object{{"folder", storage.sent_folder}};
  std::error_code error;
  description["unused"] = !std::filesystem::exists(storage.path, error);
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
    if (!replacement.receipt.empty()) entry["receipt"] = replacement.receipt;
    if (replacement.has_pointers) entry["hasPointers"] = true;
    replacements.push_back(std::move(entry));
  }
  json::object reply;
  reply["replacements"] = std::move(replacements);
  if (const std::optional<Compaction>& made = plan.compaction) {
    reply["compaction"] = {{"record", made->record},
                           {"firstKept", made->first_kept},
                           {"reasoningFrom", made->reasoning_from}};
    if (made->tokens_before > 0) reply["tokensBefore"] = made->tokens_before;
  }
  if (plan.out_of_sync) reply["outOfSync"] = true;
  if (plan.unfinished) reply["unfinished"] = true;
  if (plan.batch_results > 0) reply["batchResults"] = plan.batch_results;
  if (!plan.notice.empty()) reply["notice"] = plan.notice;
  if (!plan.log.empty()) reply["log"] = plan.log;
  if (!plan.warning.empty()) reply["warning"] = plan.warning;
  return reply;
}

json::object screen_for_proxy(const Engine& engine, const text::Fields& request) {
  constexpr size_t kCharsPerToken = 4;
  const Description::Proxy& proxy = engine.describe().proxy;
  const bool is_early = request.amount("contextChars") / kCharsPerToken < proxy.min_context_tokens;
  const bool is_bound = models::terms_of(engine.with_options(read_model(request)),
                                         {.signed_reasoning = is_signed(request)})
                            .binds_reasoning();
  const auto verdicts = request.list("results", [&](const text::Fields& result) {
    const bool stays =
        result.is_set("isError") || result.amount("chars") < proxy.min_message_chars ||
        (is_bound && result.is_set("answered")) || engine.protects(read_call(result));
    if (stays) return std::string_view("keep");
    return std::string_view(is_early ? "later" : "send");
  });
  return {{"verdicts", json::array(verdicts.begin(), verdicts.end())}};
}

}  // namespace ctxfold::serve::wire
