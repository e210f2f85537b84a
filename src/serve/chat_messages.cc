#include "serve/chat_messages.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <map>
#include <utility>

#include "ctxfold/ctxfold.h"
#include "serve/json_members.h"
#include "text/strings.h"

namespace ctxfold::serve {
namespace {

namespace json = boost::json;

bool is_text(const json::value& block) {
  return string_of(block, "type") == "text" && member_of(block, "text").is_string();
}

std::string text_of(const json::value& content) {
  if (content.is_string()) return std::string(content.get_string());
  std::string joined;
  if (!content.is_array()) return joined;
  std::string_view separator;
  for (const json::value& block : content.get_array()) {
    if (is_text(block))
      text::append(joined, std::exchange(separator, "\n"), string_of(block, "text"));
  }
  return joined;
}

class Reader {
 public:
  void read(const json::value& message, size_t source) {
    const std::string_view role = string_of(message, "role");
    if (role.empty())
      throw Error(text::concat("messages[", source, "] must be an object with a role"));
    if (role == "assistant") return read_step(message);
    if (role == "tool" || role == "function") return add_result(message, {.source = source});
    read_turn(member_of(message, "content"), source, role == "user");
  }

  Chat chat;

 private:
  struct Call {
    std::string tool;
    std::string arguments;
  };

  void read_step(const json::value& message) {
    chat.messages.push_back({.role = Message::Role::kAssistant});
    const json::value& content = member_of(message, "content");
    add_text(Part::Type::kReasoning, std::string(string_of(message, "reasoning_content")));
    if (content.is_array()) {
      for (const json::value& block : content.get_array()) {
        add_text(Part::Type::kReasoning, std::string(string_of(block, "thinking")));
        if (string_of(block, "type") == "tool_use")
          note_call(string_of(block, "id"), string_of(block, "name"), member_of(block, "input"));
      }
    }
    add_text(Part::Type::kText, text_of(content));
    if (const json::array* calls = member_of(message, "tool_calls").if_array()) {
      for (const json::value& call : *calls) {
        const bool custom = string_of(call, "type") == "custom";
        const json::value& function = member_of(call, custom ? "custom" : "function");
        note_call(string_of(call, "id"), string_of(function, "name"),
                  custom ? function : member_of(function, "arguments"));
      }
    }
    // The older form has one call, without an id.
    if (const json::value& call = member_of(message, "function_call"); call.is_object())
      note_call("", string_of(call, "name"), member_of(call, "arguments"));
  }

  void read_turn(const json::value& content, size_t source, bool from_user) {
    for (size_t block = 0; content.is_array() && block < content.get_array().size(); ++block) {
      if (string_of(content.get_array()[block], "type") == "tool_result")
        add_result(content.get_array()[block], {.source = source, .block = block});
    }
    std::string said = text_of(content);
    if (said.empty()) return;
    if (from_user) chat.requests.push_back(said);
    chat.messages.push_back({.role = Message::Role::kUser});
    add_text(Part::Type::kText, std::move(said));
  }

  void add_text(Part::Type type, std::string said) {
    if (!said.empty())
      chat.messages.back().parts.push_back({.type = type, .text = std::move(said)});
  }

  void note_call(std::string_view id, std::string_view tool, const json::value& arguments) {
    Call call{std::string(tool), arguments.is_string()   ? std::string(arguments.get_string())
                                 : arguments.is_object() ? serialize(arguments)
                                                         : "{}"};
    // opencode-headroom-plugin gives every call this name, and the real one as its only argument.
    if (tool == "opencode_tool_result") {
      json::error_code error;
      const json::value hidden = json::parse(call.arguments, error);
      if (const auto name = string_of(hidden, "originalToolName"); !name.empty())
        call = {std::string(name), "{}"};
    }
    open_calls_.insert_or_assign(std::string(id), std::move(call));
  }

  void add_result(const json::value& holder, Chat::Result place) {
    Part part{
        .type = Part::Type::kTool,
        .text = text_of(member_of(holder, "content")),
        .call_id = std::string(string_of(holder, place.block ? "tool_use_id" : "tool_call_id")),
        .tool = std::string(string_of(holder, "name")),
        .is_error = member_of(holder, "is_error") == true};
    if (auto call = open_calls_.extract(part.call_id)) {
      part.tool = std::move(call.mapped().tool);
      part.arguments = std::move(call.mapped().arguments);
    }
    if (part.tool.empty()) part.tool = "unknown";
    if (chat.messages.empty() || chat.messages.back().role != Message::Role::kAssistant)
      chat.messages.push_back({.role = Message::Role::kAssistant});
    place.message = chat.messages.size() - 1;
    place.part = chat.messages.back().parts.size();
    place.request = chat.requests.size() - 1;
    if (!part.text.empty()) chat.results.push_back(place);
    chat.messages.back().parts.push_back(std::move(part));
  }

  std::map<std::string, Call> open_calls_;
};

}  // namespace

Chat read_chat(const json::array& list) {
  Reader reader;
  for (size_t source = 0; source < list.size(); ++source) reader.read(list[source], source);
  return std::move(reader.chat);
}

json::value content_with_text(const json::array& list, const Chat::Result& result,
                              std::string_view text) {
  const json::value* content = &list.at(result.source).at("content");
  if (result.block) content = &content->at(*result.block).at("content");
  if (!content->is_array()) return json::string(text);
  json::array blocks;
  std::optional<size_t> text_block;
  for (const json::value& block : content->get_array()) {
    if (!is_text(block)) {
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

}  // namespace ctxfold::serve
