#include <algorithm>
#include <utility>

#include "calls/call.h"
#include "ctxfold/archive.h"
#include "ctxfold/ctxfold.h"
#include "formats/chat.h"
#include "formats/codecs.h"
#include "hosts/codex/codex.h"
#include "hosts/opencode/opencode.h"
#include "replay/sources/sources.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

namespace json = boost::json;
using formats::items_of, formats::Json, formats::member_of, formats::string_of, formats::text_in;
using hosts::has_member, hosts::NextRecord, hosts::ReadLog, hosts::TakeRecording;

// Logs begin with settings and titles, but not with this many.
constexpr size_t kLongestPreamble = 10'000;
constexpr size_t kLongestTitle = 200;

Recording read_message_list(const json::array& list, std::string system) {
  const std::span<const Json> items(list.data(), list.size());
  if (formats::has_response_items(items)) return hosts::codex::read_items(items);
  for (size_t index = 0; index < list.size(); ++index) {
    // Any other would be taken for the user, and its requests would go unpriced.
    const std::string_view role = string_of(list[index], "role");
    if (text::is_one_of(role, "system developer user assistant tool function")) continue;
    throw Error(text::concat("messages[", index, "] has the role \"", text::abbreviate(role, 40),
                             "\", not system, developer, user, assistant, tool or function"));
  }
  hosts::Recorder recorder("messages");
  if (!system.empty()) recorder.add_note(std::move(system));
  for (Message& message : formats::read_chat(list).messages)
    recorder.recording.turns.push_back({std::move(message)});
  return std::move(recorder.recording);
}

// A file with one message of such a list on each line.
void read_message_lines(const NextRecord& next, const TakeRecording& take) {
  json::array list;
  while (const std::optional<Json> record = next()) list.push_back(*record);
  take(read_message_list(list, ""));
}

// A record that is a whole conversation.
std::optional<Recording> read_document(const Json& value) {
  if (const json::array* list = value.if_array()) {
    if (has_member({list->data(), list->size()}, "role")) return read_message_list(*list, "");
    return std::nullopt;
  }
  if (std::optional<Recording> exported = hosts::opencode::read_export(value)) return exported;
  Recording request;
  if (has_member(items_of(value, "messages"), "role")) {
    request =
        read_message_list(value.at("messages").get_array(), text_in(member_of(value, "system")));
  } else if (has_member(items_of(value, "input"), "role")) {
    request = hosts::codex::read_items(items_of(value, "input"));
  } else {
    return std::nullopt;
  }
  const std::string model(string_of(value, "model"));
  request.models[model].model.id = model;
  for (Turn& turn : request.turns) turn.message.model = model;
  return request;
}

// Null unless only one kind of log has such a record.
ReadLog reader_for(const Json& record) {
  for (const hosts::Host* host : hosts::all()) {
    if (host->recordings != nullptr && host->recordings->is_telling(record))
      return host->recordings->read;
  }
  return member_of(record, "role").is_null() ? nullptr : read_message_lines;
}

// `record` is the first, which `next` has given already.
void read_log(std::optional<Json> record, const NextRecord& next, const TakeRecording& take) {
  for (std::vector<Json> preamble; record && preamble.size() <= kLongestPreamble; record = next()) {
    const ReadLog read = reader_for(preamble.emplace_back(std::move(*record)));
    if (read == nullptr) continue;
    auto unread = preamble.begin();
    return read(
        [&] { return unread == preamble.end() ? next() : std::optional(std::move(*unread++)); },
        take);
  }
  throw NoConversation(
      "it is not a conversation from OpenCode, Claude Code, Pi, Codex or dsh, nor a list of "
      "messages");
}

// What the user first asked. Hosts put their own text in tags.
std::string_view first_prompt(const Recording& recording) {
  for (const Turn& turn : recording.turns) {
    if (turn.message.role != Message::Role::kUser ||
        std::ranges::all_of(turn.message.parts, &Part::injected))
      continue;
    for (const Part& part : turn.message.parts) {
      const std::string_view said = text::trim(part.text);
      if (!said.empty() && !said.starts_with('<')) return said;
    }
  }
  return {};
}

}  // namespace

bool complete(Recording& recording) {
  bool has_answer = false;
  for (const Turn& turn : recording.turns) {
    has_answer = has_answer || (turn.message.role == Message::Role::kAssistant && !turn.inherited);
    for (const Part& part : turn.message.parts) {
      if (part.type == Part::Type::kTool &&
          (calls::is_own_tool(part.tool) || !marked_hash(part.text).empty()))
        recording.ran_with_ctxfold = true;
    }
  }
  const std::string_view title =
      recording.title.empty() ? first_prompt(recording) : recording.title;
  recording.title = text::abbreviate(title.substr(0, title.find('\n')), kLongestTitle);
  return has_answer;
}

void read_recordings(const NextRecord& next, const TakeRecording& take) {
  bool is_answered = false;
  const auto take_if_answered = [&](Recording recording) {
    if (!complete(recording)) return;
    is_answered = true;
    take(std::move(recording));
  };
  size_t documents = 0;
  std::optional<Json> record = next();
  for (; record; record = next()) {
    std::optional<Recording> document = read_document(*record);
    if (!document) break;
    ++documents;
    record.reset();
    take_if_answered(std::move(*document));
  }
  if (documents > 0 && record)
    throw Error(text::concat("its record ", documents + 1, " is not a conversation"));
  if (documents == 0) read_log(std::move(record), next, take_if_answered);
  if (!is_answered) throw NoConversation("it holds no answer of a model");
}

}  // namespace ctxfold::replay
