#include "replay/formats.h"

#include <algorithm>

#include "ctxfold/ctxfold.h"
#include "formats/chat.h"
#include "formats/codecs.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

namespace json = boost::json;

bool has_type(std::span<const Json> values, std::string_view types) {
  return std::ranges::any_of(
      values, [&](const Json& value) { return text::is_one_of(string_of(value, "type"), types); });
}

bool has_member(std::span<const Json> values, std::string_view key) {
  return std::ranges::any_of(values,
                             [&](const Json& value) { return !member_of(value, key).is_null(); });
}

Recording read_message_list(const json::array& list, std::string system) {
  if (formats::has_response_items({list.data(), list.size()}))
    return read_codex({list.data(), list.size()});
  for (size_t index = 0; index < list.size(); ++index) {
    // Any other would be taken for the user, and its requests would go unpriced.
    const std::string_view role = string_of(list[index], "role");
    if (text::is_one_of(role, "system developer user assistant tool function")) continue;
    throw Error(text::concat("messages[", index, "] has the role \"", text::abbreviate(role, 40),
                             "\", not system, developer, user, assistant, tool or function"));
  }
  Recorder recorder("messages");
  if (!system.empty()) recorder.add_user_turn(std::move(system), 0);
  for (Message& message : formats::read_chat(list).messages)
    recorder.recording.turns.push_back({std::move(message)});
  return std::move(recorder.recording);
}

// A JSON value that is a whole conversation.
std::optional<Recording> read_document(const Json& value) {
  if (const json::array* list = value.if_array()) {
    const std::span<const Json> items(list->data(), list->size());
    if (has_member(items, "role")) return read_message_list(*list, "");
    return std::nullopt;
  }
  const std::span<const Json> messages = items_of(value, "messages");
  if (has_member(messages, "info")) return read_opencode_v1(value);
  if (has_member(messages, "role"))
    return read_message_list(value.at("messages").get_array(), text_in(member_of(value, "system")));
  if (has_type(messages, "user assistant")) return read_opencode_v2(value);
  if (has_member(items_of(value, "input"), "role")) return read_codex(items_of(value, "input"));
  return std::nullopt;
}

}  // namespace

std::vector<Recording> read_recordings(std::span<const Json> values) {
  std::vector<Recording> recordings;
  if (has_type(values, "user/message assistant/message")) {
    recordings.push_back(read_dsh(values));
  } else if (has_type(values, "response_item") || formats::has_response_items(values)) {
    recordings.push_back(read_codex(values));
  } else if (has_type(values, "user assistant") && has_member(values, "message")) {
    recordings = read_claude_code(values);
  } else if (has_member(values, "role")) {
    recordings.push_back(read_message_list(json::array(values.begin(), values.end()), ""));
  } else {
    for (const Json& value : values) {
      std::optional<Recording> recording = read_document(value);
      if (!recording && !recordings.empty())
        throw Error(text::concat("its record ", recordings.size() + 1, " is not a conversation"));
      if (!recording) break;
      recordings.push_back(std::move(*recording));
    }
  }
  if (recordings.empty()) {
    throw Error(
        "it is not a conversation from OpenCode, dsh, Claude Code or Codex, nor a list of "
        "messages");
  }
  std::erase_if(recordings, [](const Recording& recording) {
    return std::ranges::none_of(recording.turns, [](const Turn& turn) {
      return turn.message.role == Message::Role::kAssistant && !turn.inherited;
    });
  });
  if (recordings.empty()) throw Error("it holds no answer of a model");
  return recordings;
}

}  // namespace ctxfold::replay
