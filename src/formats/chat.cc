#include "formats/chat.h"

#include <map>
#include <utility>

#include "ctxfold/ctxfold.h"
#include "formats/codecs.h"
#include "text/strings.h"

namespace ctxfold::formats {
namespace {

namespace json = boost::json;

// opencode-headroom-plugin gives every call one name, and the real one as its only argument.
void restore_tool_name(Part& call) {
  if (call.tool != "opencode_tool_result") return;
  const Json hidden = text::parse_or_null(call.arguments);
  if (const auto name = string_of(hidden, "originalToolName"); !name.empty()) {
    call.tool = name;
    call.arguments = "{}";
  }
}

// Adds a result to the step before it. `call` is the one that it answers, if that is known.
void add_result(Chat& chat, Entry::Result result, Part* call, size_t source) {
  Part& part = result.part;
  if (call != nullptr) {
    part.tool = std::move(call->tool);
    part.arguments = std::move(call->arguments);
  }
  if (part.tool.empty()) part.tool = "unknown";
  if (chat.messages.empty() || chat.messages.back().role != Message::Role::kAssistant)
    chat.messages.push_back({.role = Message::Role::kAssistant});
  std::vector<Part>& parts = chat.messages.back().parts;
  if (!part.text.empty()) {
    chat.results.push_back({chat.messages.size() - 1, parts.size(), source, result.block,
                            result.key, chat.requests.size() - 1});
  }
  parts.push_back(std::move(part));
}

}  // namespace

Chat read_chat(const json::array& list) {
  const bool of_items = has_response_items({list.data(), list.size()});
  Chat chat;
  std::map<std::string, Part> open_calls;
  bool in_step = false;
  for (size_t source = 0; source < list.size(); ++source) {
    Entry entry = of_items ? read_response_item(list[source]) : read_openai_message(list[source]);
    if (entry.role.empty()) {
      if (of_items) continue;
      throw Error(text::concat("messages[", source, "] must be an object with a role"));
    }
    const bool by_model = entry.role == "assistant";
    if (by_model && !(of_items && in_step))
      chat.messages.push_back({.role = Message::Role::kAssistant});
    in_step = by_model;
    if (by_model) {
      for (Part& part : entry.parts) {
        restore_tool_name(part);
        if (part.type == Part::Type::kTool)
          open_calls[part.call_id] = part;
        else
          chat.messages.back().parts.push_back(std::move(part));
      }
      continue;
    }
    for (Entry::Result& result : entry.results) {
      const auto call = open_calls.extract(result.part.call_id);
      add_result(chat, std::move(result), call ? &call.mapped() : nullptr, source);
    }
    if (entry.text.empty()) continue;
    if (entry.role == "user") chat.requests.push_back(entry.text);
    chat.messages.push_back({.parts = {{.text = std::move(entry.text)}}});
  }
  return chat;
}

json::value content_with_text(const json::array& list, const Chat::Result& result,
                              std::string_view text) {
  const json::value* holder = &list.at(result.source);
  if (result.block) holder = &holder->at("content").at(*result.block);
  const json::value* content = &holder->at(result.key);
  if (!content->is_array()) return json::string(text);
  json::array blocks;
  std::optional<size_t> text_block;
  for (const json::value& block : content->get_array()) {
    if (!is_text_block(block, result.key == "content" ? "text" : "")) {
      blocks.push_back(block);
      continue;
    }
    if (!text_block) {
      text_block = blocks.size();
      blocks.push_back(json::object{{"type", "text"}, {"text", text}});
    }
    // A cache breakpoint on any of the merged blocks has to survive.
    for (const auto& [key, value] : block.get_object()) {
      if (key != "text") blocks[*text_block].get_object()[key] = value;
    }
  }
  return blocks;
}

}  // namespace ctxfold::formats
