#include "serve/chat_folder.h"

#include <map>

#include "platform/clock.h"
#include "text/digest.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::serve {
namespace {

constexpr size_t kRequestBytes = 2000;

// System text is no part of the name, since it often holds the time.
std::string conversation_of(const formats::Chat& chat, const ChatSettings& settings) {
  if (!settings.session.empty()) return "http:" + settings.session;
  const formats::Chat::Result& first = chat.results.front();
  return "http#" + text::digest_of_fields({chat.requests[first.request], chat.part(first).call_id,
                                           chat.part(first).text});
}

size_t count_tokens(const formats::Chat& chat) {
  size_t tokens = 0;
  for (const Message& message : chat.messages) {
    for (const Part& part : message.parts) {
      tokens += text::estimate_tokens(part.text);
      if (part.type == Part::Type::kTool) tokens += text::estimate_tokens(part.arguments);
    }
  }
  return tokens;
}

}  // namespace

std::optional<FoldedChat> fold_chat(Engine& engine, RequestTimes& times, formats::Chat chat,
                                    const ChatSettings& settings) {
  FoldedChat folded{.tokens_before = count_tokens(chat)};
  folded.tokens_after = folded.tokens_before;
  if (chat.results.empty()) return folded;
  History history{.conversation = conversation_of(chat, settings),
                  .model = settings.model,
                  .lossless = settings.lossless,
                  .time_limit_ms = settings.time_limit_ms,
                  .plan_history = settings.plan_history};
  struct Open {
    formats::Chat::Result result;
    size_t tokens = 0;  // of the client's text
  };
  std::map<std::pair<size_t, size_t>, Open> open;
  for (const formats::Chat::Result& result : chat.results) {
    if (result.source < settings.frozen) {
      history.frozen = result.message + 1;
      continue;
    }
    Part& part = chat.part(result);
    part.fold_with_request = text::first_bytes(chat.requests[result.request], kRequestBytes);
    open[{result.message, result.part}] = {result, text::estimate_tokens(part.text)};
  }
  history.messages = std::move(chat.messages);
  times.stamp(history, platform::system_time());

  Plan plan = engine.plan(std::move(history));
  if (plan.unfinished) return std::nullopt;
  folded.warning = std::move(plan.warning);
  if (plan.replayed_results > 0) {
    const size_t frozen_results = chat.results.size() - open.size();
    folded.replayed = chat.results[frozen_results + plan.replayed_results - 1].source + 1;
  }
  for (const Replacement& replacement : plan.replacements) {
    const auto found = open.find({replacement.message, replacement.part});
    if (found == open.end() || !replacement.text) continue;
    folded.tokens_after += text::estimate_tokens(*replacement.text) - found->second.tokens;
    folded.changes.push_back(
        {found->second.result, text::to_valid_utf8(*replacement.text),
         "fold:" + (replacement.strategy.empty() ? "history" : replacement.strategy),
         replacement.hash});
  }
  return folded;
}

}  // namespace ctxfold::serve
