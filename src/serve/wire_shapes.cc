#include "serve/wire_shapes.h"

#include <algorithm>
#include <boost/json/array.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/value_from.hpp>
#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>
#include <cctype>
#include <filesystem>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

#include "formats/codecs.h"
#include "models/terms.h"

namespace ctxfold::serve::wire {
namespace {

namespace json = boost::json;

template <typename Shape>
std::vector<std::string> keys_of() {
  std::vector<std::string> keys;
  for (const std::string_view name : boost::pfr::names_as_array<Shape>()) {
    std::string& key = keys.emplace_back(name);
    for (size_t at = key.find('_'); at != std::string::npos; at = key.find('_'))
      key.replace(at, 2, 1, static_cast<char>(std::toupper(key[at + 1])));
  }
  return keys;
}

// An absent text reads as empty. Any other absent member keeps its default.
template <typename Member>
void read_member(const text::Fields& object, std::string_view key, Member& member) {
  if constexpr (std::is_convertible_v<Member, std::string_view>) {
    member = object.view(key);
  } else if constexpr (std::is_same_v<Member, bool>) {
    text::assign(member, object.flag(key));
  } else if constexpr (std::is_same_v<Member, double>) {
    text::assign(member, object.number(key));
  } else if constexpr (std::is_same_v<Member, int>) {
    member = static_cast<int>(std::clamp(object.number(key).value_or(0), -1e9, 1e9));
  } else if constexpr (std::is_integral_v<Member>) {
    member = static_cast<Member>(object.amount(key));
  } else if constexpr (std::is_same_v<Member, Message::Role>) {
    member = object.view(key) == "assistant" ? Member::kAssistant : Member::kUser;
  } else if constexpr (std::is_same_v<Member, Part::Type>) {
    text::assign(member, object.choice<Member>(key, "text reasoning tool image unfinishedcall"));
  } else if constexpr (std::is_same_v<Member, History::Compacting>) {
    text::assign(member, object.choice<Member>(key, "never eachrequest stored"));
  } else if constexpr (requires { member.has_value(); }) {
    if (object.find(key) != nullptr) read_member(object, key, member.emplace());
  } else if constexpr (requires { member.begin(); }) {
    member =
        object.list(key, [](const auto& item) { return read<typename Member::value_type>(item); });
  } else {
    member = read<Member>(object, key);
  }
}

// Whether what the host keeps `beside` reasoning says that it is signed.
bool is_sealed(const text::Fields& holder) {
  const text::Json* beside = holder.find("beside");
  return beside != nullptr && formats::holds_seal(*beside);
}

}  // namespace

template <typename Shape>
Shape read(const text::Fields& object) {
  static const std::vector<std::string> keys = keys_of<Shape>();
  Shape shape;
  boost::pfr::for_each_field(
      shape, [&](auto& member, size_t index) { read_member(object, keys[index], member); });
  if constexpr (std::is_same_v<Shape, Part>) {
    shape.is_signed = shape.is_signed || is_sealed(object);
    if (shape.type == Part::Type::kImage) shape.image = std::exchange(shape.text, "");
  }
  if constexpr (std::is_same_v<Shape, History>)
    shape.plan_history = !object.is_set("compactionOnly");
  if constexpr (requires { shape.can_retrieve; })
    shape.can_retrieve = !object.is_set("cannotRetrieve");
  return shape;
}

template ToolOutput read(const text::Fields&);
template History read(const text::Fields&);
template Model read(const text::Fields&);
template Usage read(const text::Fields&);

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
                           {"markOpenings", json::value_from(options.mark_openings)},
                           {"excludeProviders", json::value_from(options.exclude_providers)},
                           {"warnings", json::value_from(options.warnings)},
                           {"tools", std::move(tools)}};
  if (const Description::Proxy& proxy = options.proxy; !proxy.url.empty()) {
    description["proxy"] = {{"url", proxy.url},
                            {"allowRemote", proxy.allow_remote},
                            {"timeoutMs", proxy.timeout_ms},
                            {"renameToolCalls", proxy.rename_tool_calls}};
  }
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
  if (folded.is_light) reply["isLight"] = true;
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
  if (plan.light_step_ms > 0)
    reply["lightStep"] = {{"ms", plan.light_step_ms}, {"bytes", kLightResultBytes}};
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
  const bool is_bound = models::terms_of(engine.with_options(read<Model>(request, "model")),
                                         {.signed_reasoning = is_sealed(request)})
                            .binds_reasoning();
  const auto verdicts = request.list("results", [&](const text::Fields& result) {
    const bool stays =
        result.is_set("isError") || result.amount("chars") < proxy.min_message_chars ||
        (is_bound && result.is_set("answered")) || engine.protects(read<ToolCall>(result));
    if (stays) return std::string_view("keep");
    return std::string_view(is_early ? "later" : "send");
  });
  return {{"verdicts", json::array(verdicts.begin(), verdicts.end())}};
}

}  // namespace ctxfold::serve::wire
