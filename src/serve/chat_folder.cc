#include "serve/chat_folder.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <map>

#include "engine/state.h"
#include "serve/json_members.h"
#include "store/packing.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::serve {
namespace {

namespace json = boost::json;

constexpr size_t kRequestBytes = 2000;

// Options that are not an object are left for the engine to explain.
Setup with_option(Setup setup, std::string_view key, std::string_view value) {
  json::parse_options lenient;
  lenient.allow_comments = lenient.allow_trailing_commas = true;
  json::error_code error;
  json::value options = json::parse(setup.options, error, {}, lenient);
  if (!options.is_object()) return setup;
  options.get_object()[key] = value;
  setup.options = serialize(options);
  return setup;
}

// System text is no part of the name, since it often holds the time.
std::string conversation_of(const Chat& chat, const ChatSettings& settings) {
  if (!settings.session.empty()) return "http:" + settings.session;
  const Chat::Result& first = chat.results.front();
  return "http#" + text::digest_of_fields({chat.requests[first.request], chat.part(first).call_id,
                                           chat.part(first).text});
}

size_t count_tokens(const Chat& chat) {
  size_t tokens = 0;
  for (const Message& message : chat.messages) {
    for (const Part& part : message.parts) {
      tokens += text::estimate_tokens(part.text);
      if (part.type == Part::Type::kTool) tokens += text::estimate_tokens(part.arguments);
    }
  }
  return tokens;
}

// The ledger's record is empty for a result that went unchanged.
std::string to_record(const Folded& folded) {
  if (!folded.view) return "";
  return serialize(json::object{{"view", text::to_valid_utf8(*folded.view)},
                                {"hash", folded.hash},
                                {"strategy", folded.strategy},
                                {"rule", folded.rule}});
}

store::Entry from_record(std::string_view record) {
  json::error_code error;
  const json::value fields = json::parse(record, error);
  return {.hash = std::string(string_of(fields, "hash")),
          .strategy = std::string(string_of(fields, "strategy")),
          .rule = std::string(string_of(fields, "rule")),
          .reason = "folded on arrival",
          .view = std::string(string_of(fields, "view"))};
}

// An original that has expired or been evicted comes back from the client's own copy.
void keep_original(store::Store& store, const ToolOutput& output, store::Entry entry) {
  if (entry.view.empty() || store.hold(output.conversation, entry.hash)) return;
  entry.tool = output.tool;
  entry.tokens_before = text::estimate_tokens(output.text);
  entry.tokens_after = text::estimate_tokens(entry.view);
  store.put(output.conversation, entry, output.text.size(), store::pack(output.text));
}

}  // namespace

struct ChatFolder::Arrival {
  store::Entry entry;  // without a view: unchanged
  bool replayed = false;
};

// Headroom's clients recognise only the full marker.
ChatFolder::ChatFolder(const Setup& setup)
    : setup_(with_option(setup, "markerStyle", "full")), engine_(setup_) {}

ChatFolder::Arrival ChatFolder::arrive(const ToolOutput& output, bool lossless) {
  const std::string key = text::digest_of_fields(
      {lossless ? "lossless arrival" : "arrival", output.call_id, output.tool, output.arguments,
       output.is_error ? "error" : "", output.user_request, output.text});
  engine::StoreHandle& handle = engine_.state().store;
  const auto known = handle.get().read_ledger(output.conversation, key);
  if (lossless && !known && !lossless_engine_)
    lossless_engine_ = std::make_unique<Engine>(with_option(setup_, "profile", "lossless"));
  const std::string record =
      known ? known->bytes : to_record((lossless ? *lossless_engine_ : engine_).fold(output));
  Arrival arrival{from_record(record), known.has_value()};
  handle.use([&](store::Store& store) {
    keep_original(store, output, arrival.entry);
    if (!known || !known->own) store.write_ledger(output.conversation, key, record);
  });
  return arrival;
}

std::optional<FoldedChat> ChatFolder::fold(Chat chat, const ChatSettings& settings) {
  FoldedChat folded{.tokens_before = count_tokens(chat)};
  folded.tokens_after = folded.tokens_before;
  if (chat.results.empty()) return folded;
  History history{.conversation = conversation_of(chat, settings),
                  .model = {.context_limit = settings.context_limit}};
  engine_.state().store.use([&](store::Store& store) { store.touch(history.conversation); });

  struct Slot {
    FoldedChat::Change change;
    size_t tokens = 0;  // of the client's text
  };
  std::map<std::pair<size_t, size_t>, Slot> slots;
  for (const Chat::Result& result : chat.results) {
    if (result.source < settings.frozen) {
      history.frozen = result.message + 1;
      continue;
    }
    if (std::chrono::steady_clock::now() > settings.deadline) return std::nullopt;
    Part& part = chat.part(result);
    const Arrival arrival =
        arrive({.conversation = history.conversation,
                .call_id = part.call_id,
                .tool = part.tool,
                .arguments = part.arguments,
                .text = part.text,
                .user_request =
                    std::string(text::first_bytes(chat.requests[result.request], kRequestBytes)),
                .is_error = part.is_error},
               settings.lossless);
    if (arrival.replayed) folded.replayed = result.source + 1;
    slots[{result.message, result.part}] = {
        {result, arrival.entry.view, "fold:" + arrival.entry.strategy},
        text::estimate_tokens(part.text)};
    if (!arrival.entry.view.empty()) part.text = arrival.entry.view;
  }

  if (settings.plan_history) {
    history.messages = std::move(chat.messages);
    Plan plan = engine_.plan(std::move(history));
    folded.warning = std::move(plan.warning);
    for (const Replacement& replacement : plan.replacements) {
      const auto slot = slots.find({replacement.message, replacement.part});
      if (slot == slots.end() || !replacement.text) continue;
      slot->second.change.text = text::to_valid_utf8(*replacement.text);
      slot->second.change.label = "fold:history";
    }
  }
  for (auto& [place, slot] : slots) {
    if (slot.change.text.empty()) continue;
    folded.tokens_after =
        folded.tokens_after - slot.tokens + text::estimate_tokens(slot.change.text);
    folded.changes.push_back(std::move(slot.change));
  }
  return folded;
}

}  // namespace ctxfold::serve
