#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <map>
#include <set>

#include "formats/chat.h"
#include "formats/json_spans.h"
#include "platform/clock.h"
#include "serve/http/service.h"
#include "text/digest.h"
#include "text/json.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::http {
namespace {

namespace json = boost::json;
using formats::JsonSpan;

constexpr size_t kLongestSessionId = 256;

struct ChatSettings {
  std::string_view list_key;  // "input" in a body of the Responses API
  std::string session;        // empty: the list's own opening names the conversation
  size_t frozen = 0;          // this many leading entries of the list stay as they are
  std::string mode;
  Model model;
};

struct FoldedChat {
  std::vector<std::pair<formats::Chat::Result, Replacement>> changes;  // in the order of the list
  int64_t tokens_before = 0;
  int64_t tokens_after = 0;
  size_t replayed = 0;  // leading entries of the list, up to the last result that was seen before
};

ChatSettings read_settings(const json::value& body, const std::string& default_mode) {
  const text::Fields fields(body);
  const bool has_input = fields.find("messages") == nullptr && fields.find("input") != nullptr;
  ChatSettings settings{.list_key = has_input ? "input" : "messages", .mode = default_mode};
  const json::value& list = text::member_of(body, settings.list_key);
  if (!list.is_array() && !(has_input && list.is_string()))
    fields.refuse(settings.list_key, "a list");
  const auto model = fields.text("model");
  if (!model) fields.refuse("model", "given");
  settings.model = {.context_limit = fields.count("token_budget", 0).value_or(0), .id = *model};
  if (!text::member_of(body, "config").is_object()) return settings;

  const text::Fields given = *fields.object("config");
  text::assign(settings.mode, given.word("mode", kModes));
  text::assign(settings.frozen, given.count("frozen_message_count", 0));
  if (const auto session = given.text("session_id")) {
    if (session->empty() || text::count_characters(*session) > kLongestSessionId)
      given.refuse("session_id", "1 to 256 characters");
    if (given.flag("compress_user_messages") == true)
      given.refuse("compress_user_messages", "false with a session_id");
    settings.session = *session;
  }
  return settings;
}

// System text is no part of the name, since it often holds the time.
std::string conversation_of(const formats::Chat& chat, const ChatSettings& settings) {
  if (!settings.session.empty()) return "http:" + settings.session;
  const formats::Chat::Result& first = chat.results.front();
  return "http#" + text::digest_of_fields({chat.requests[first.request], chat.part(first).call_id,
                                           chat.part(first).text});
}

int64_t tokens_in(std::string_view text) {
  return static_cast<int64_t>(text::estimate_tokens(text));
}

int64_t count_tokens(const formats::Chat& chat) {
  int64_t tokens = 0;
  for (const Message& message : chat.messages) {
    for (const Part& part : message.parts) {
      tokens += tokens_in(part.text);
      if (part.type == Part::Type::kTool) tokens += tokens_in(part.arguments);
    }
  }
  return tokens;
}

// Empty once the time is up; what was decided by then is kept.
std::optional<FoldedChat> fold_chat(Service& service, const Request& request, formats::Chat chat,
                                    const ChatSettings& settings) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(
      request.arrived + service.compression_timeout - std::chrono::steady_clock::now());
  if (left.count() <= 0) return std::nullopt;
  FoldedChat folded{.tokens_before = count_tokens(chat)};
  folded.tokens_after = folded.tokens_before;
  if (chat.results.empty()) return folded;
  History history{.conversation = conversation_of(chat, settings),
                  .model = settings.model,
                  .lossless = settings.mode == "lossless",
                  .time_limit_ms = left.count(),
                  // The other modes are for models that cannot retrieve.
                  .plan_history = settings.mode == "ccr"};
  // Clients fill in a model's name where their user gave none, so it cannot vouch for reasoning.
  for (const Message& message : chat.messages) {
    if (std::ranges::any_of(message.parts, &Part::is_signed)) history.model.binds_reasoning = true;
  }
  // The results that may change, each with the tokens of the client's text.
  std::map<std::pair<size_t, size_t>, std::pair<formats::Chat::Result, int64_t>> open;
  for (const formats::Chat::Result& result : chat.results) {
    if (result.source < settings.frozen) {
      history.frozen = result.message + 1;
      continue;
    }
    Part& part = chat.part(result);
    part.fold_with_request = text::first_bytes(chat.requests[result.request], kUserRequestBytes);
    open[{result.message, result.part}] = {result, tokens_in(part.text)};
  }
  history.messages = std::move(chat.messages);
  service.request_times.stamp(history, platform::system_time());

  Plan plan = service.engine.plan(std::move(history));
  service.engine.settle();
  if (plan.unfinished) return std::nullopt;
  if (!plan.warning.empty()) service.warn_once(plan.warning);
  if (plan.replayed_results > 0) {
    const size_t frozen_results = chat.results.size() - open.size();
    folded.replayed = chat.results[frozen_results + plan.replayed_results - 1].source + 1;
  }
  for (Replacement& replacement : plan.replacements) {
    const auto found = open.find({replacement.message, replacement.part});
    if (found == open.end() || !replacement.text) continue;
    const auto& [result, tokens] = found->second;
    folded.tokens_after += tokens_in(*replacement.text) - tokens;
    folded.changes.emplace_back(result, std::move(replacement));
  }
  return folded;
}

// The client's own bytes but for the changed results: parsing and writing would round its numbers.
std::string splice_list(const JsonBody& body, std::string_view key, const FoldedChat& folded) {
  const JsonSpan& messages = *body.spans.find(key);
  std::string out;
  size_t copied = messages.begin;
  for (const auto& [result, replacement] : folded.changes) {
    const JsonSpan* holder = &messages.children[result.source];
    if (result.block) holder = &holder->find("content")->children[*result.block];
    const JsonSpan* content = holder->find(result.key);
    out.append(body.text, copied, content->begin - copied);
    const std::string view = text::to_valid_utf8(*replacement.text);
    out += serialize(formats::content_with_text(body.value.at(key).get_array(), result, view));
    copied = content->end;
  }
  return out.append(body.text, copied, messages.end - copied);
}

json::object summarise(const FoldedChat& folded) {
  json::array labels;
  json::array hashes;
  std::map<std::string, size_t> counts;
  std::set<std::string_view> listed;
  for (const auto& [result, change] : folded.changes) {
    const std::string label = "fold:" + (change.strategy.empty() ? "history" : change.strategy);
    labels.emplace_back(label);
    ++counts[label];
    if (listed.insert(change.hash).second) hashes.emplace_back(change.hash);
  }
  const int64_t before = folded.tokens_before;
  const int64_t after = folded.tokens_after;
  json::object summary{
      {"tokens_before", before},
      {"tokens_after", after},
      {"tokens_saved", before - after},
      {"compression_ratio",
       before == 0 ? 1.0 : static_cast<double>(after) / static_cast<double>(before)},
      {"transforms_applied", std::move(labels)},
      {"ccr_hashes", std::move(hashes)}};
  if (before > 0) summary["transforms_summary"] = json::value_from(counts);
  return summary;
}

Response reply(const JsonBody& body, std::string_view key, const FoldedChat& folded,
               const json::object& more = {}) {
  json::object members = summarise(folded);
  members.insert(more.begin(), more.end());
  const std::string list = splice_list(body, key, folded);
  // Headroom's clients look for "messages" in every reply.
  const std::string input = key == "input" ? text::concat(R"("input":)", list, ',') : "";
  return {200, text::concat('{', input, R"("messages":)", list, ',',
                            std::string_view(serialize(members)).substr(1))};
}

}  // namespace

void RequestTimes::stamp(History& history, int64_t now_ms) {
  const std::scoped_lock lock(mutex_);
  std::vector<int64_t>& by_length = times_.use(history.conversation);
  by_length.resize(history.messages.size() + 1);
  by_length.back() = now_ms;
  // A request ends the message before it, and starts the step that answers it.
  for (size_t index = 0; index < history.messages.size(); ++index) {
    history.messages[index].started_ms = by_length[index];
    history.messages[index].ended_ms = by_length[index + 1];
  }
}

Response compress(Service& service, Request& request) {
  const JsonBody body(request);
  ChatSettings settings;
  formats::Chat chat;
  try {
    settings = read_settings(body.value, service.default_mode);
    const bool bypass = text::lowercase(request.header("x-headroom-bypass")) == "true";
    if (bypass || !service.engine.describe().enabled) return reply(body, settings.list_key, {});
    if (const json::array* list = body.value.at(settings.list_key).if_array())
      chat = formats::read_chat(*list);
  } catch (const Error& error) {
    throw invalid_request(error.what());
  }

  const std::optional<FoldedChat> folded = fold_chat(service, request, std::move(chat), settings);
  if (!folded) {
    // In a session, sending the raw list would quietly cost the client its cache.
    if (!settings.session.empty())
      throw Refusal(503, "compression_timeout", "compression ran out of time; try again");
    service.traffic.failed();
    return reply(body, settings.list_key, {},
                 {{"compression_skipped", true}, {"skip_reason", "compression_timeout"}});
  }
  json::object more;
  if (!settings.session.empty()) {
    const size_t frozen =
        std::min(settings.frozen, text::items_of(body.value, settings.list_key).size());
    more["session"] = json::object{{"id", settings.session},
                                   {"frozen_message_count", std::max(frozen, folded->replayed)},
                                   {"cached_prefix_replayed", folded->replayed > 0}};
  }
  Response response = reply(body, settings.list_key, *folded, more);
  service.traffic.compressed(settings.model.id, folded->tokens_before, folded->tokens_after,
                             folded->replayed > 0);
  return response;
}

}  // namespace ctxfold::http
