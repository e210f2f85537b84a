// A DeepSeek Harness session log, in formats 0 to 4: a header, then events that append to what the
// model sees, its surface, or replace a range of that.
#include <algorithm>

#include "ctxfold/ctxfold.h"
#include "hosts/dsh/dsh.h"
#include "text/strings.h"

namespace ctxfold::hosts::dsh {
namespace {

constexpr size_t kNewestFormat = 4;

Usage dsh_usage(const Json& data) {
  const Json& usage = member_of(data, "usage");
  return {count_of(usage, "inputTokens"), count_of(usage, "cacheReadTokens"),
          count_of(usage, "cacheWriteTokens"), count_of(usage, "outputTokens")};
}

class DshReader : public Recorder {
 public:
  DshReader() : Recorder("dsh") {}

  void read(const Json& event) {
    const std::string_view type = string_of(event, "type");
    const Json& data = member_of(event, "data");
    now_ms = time_of(event, "time");
    if (type == "session") {
      read_header(event);
    } else if (type == "session/end-seed" && member_of(data, "inherited") == true) {
      mark_inherited();
    } else if (type == "session/title") {
      recording.title = string_of(data, "title");
    } else if (type == "request/context") {
      use_model(string_of(data, "provider"), string_of(data, "model")).context_limit =
          count_of(data, "contextWindow");
    } else if (offers_own_tools(items_of(member_of(data, "header"), "tools"))) {
      recording.ran_with_ctxfold = true;
    } else if (type == "step/start") {
      step_started_ = now_ms;
    } else if (type == "compaction/summary" && !is_inherited(event)) {
      add_side_request(dsh_usage(data));
    } else if (type == "tool/result" || type.ends_with("/message")) {
      read_surface_event(event, type, data);
    }
  }

 private:
  struct Node {
    int64_t event;
    std::optional<size_t> turn;  // none for the host's own instructions
  };

  void read_header(const Json& header) {
    if (const size_t format = count_of(header, "version"); format > kNewestFormat) {
      throw Error(text::concat("it is a dsh log of format ", format,
                               ", and this release reads formats up to ", kNewestFormat));
    }
    recording.id = string_of(header, "id");
    recording.directory = string_of(header, "cwd");
    inherited_events_ = number_of(header, "seedLength").value_or(0);
  }

  bool is_inherited(const Json& event) const {
    return number_of(event, "seq").value_or(0) < inherited_events_;
  }

  void read_surface_event(const Json& event, std::string_view type, const Json& data) {
    const Json& operation = member_of(event, "surfaceOp");
    const bool replaces = string_of(operation, "op") == "replace";
    const Json& message = member_of(data, "message");
    Node node{number_of(event, "seq").value_or(0)};
    if (type == "tool/result") {
      // From format 4, the message is the result itself.
      const bool is_flat = string_of(message, "role") == "tool";
      for (const Json& result : is_flat ? std::span(&message, 1) : items_of(message, "content"))
        node.turn = read_result(result, replaces);
    } else if (type == "user/message" || type == "assistant/message") {
      node.turn = type == "user/message" ? read_user(data) : read_step(data);
      recording.turns[*node.turn].inherited = replaces || is_inherited(event);
    }
    replaces ? replace(operation, node) : surface_.push_back(node);
  }

  size_t read_user(const Json& message) {
    const std::string_view source = string_of(member_of(message, "source"), "kind");
    return add_user_turn(text_in(member_of(message, "content")),
                         source.empty() || source == "user");
  }

  size_t read_step(const Json& data) {
    const Json& message = member_of(data, "message");
    const Json& source = member_of(message, "source");
    use_model(string_of(source, "provider"), string_of(source, "model"));
    const size_t turn = add_step(step_started_ > 0 ? step_started_ : now_ms, dsh_usage(data));
    // A provider's signatures are kept beside the message, in the order of its blocks.
    const std::span<const Json> beside = items_of(member_of(source, "replayState"), "blocks");
    for (size_t index = 0; const Json& block : items_of(message, "content")) {
      add_block(turn, block, index < beside.size() && formats::holds_seal(beside[index]));
      ++index;
    }
    return turn;
  }

  std::optional<size_t> read_result(const Json& given, bool replaces) {
    const std::optional<Place> place = find_call(string_of(given, "toolCallId"));
    if (!place) return std::nullopt;
    std::string output = text_in(member_of(given, "content"));
    if (replaces) {
      edit({*place, std::move(output)});
      return place->turn;
    }
    origin(*place).cut = find_spill_note(output) < output.size();
    set_result(*place, std::move(output), member_of(given, "isError") == true);
    return place->turn;
  }

  void replace(const Json& operation, const Node& node) {
    // Format 3 renamed the ends of the range.
    const auto find = [&](std::string_view key, std::string_view older_key) {
      const auto event =
          number_of(operation, key).value_or(number_of(operation, older_key).value_or(-1));
      return std::ranges::find(surface_, event, &Node::event);
    };
    const auto first = find("startSeq", "start");
    const auto last = find("endSeq", "end");
    if (first > last || last == surface_.end()) return surface_.push_back(node);
    const bool keeps_turns = first == last && first->turn == node.turn;
    *first = node;
    surface_.erase(first + 1, last + 1);
    if (keeps_turns) return;
    std::vector<size_t> kept;
    std::vector<bool> is_kept(recording.turns.size());
    for (const auto& [event, turn] : surface_) {
      if (!turn || is_kept[*turn]) continue;
      is_kept[*turn] = true;
      kept.push_back(*turn);
    }
    set_context(std::move(kept));
  }

  std::vector<Node> surface_;
  int64_t inherited_events_ = 0;
  int64_t step_started_ = 0;
};

std::vector<std::filesystem::path> folders() { return {home() / "sessions"}; }

bool is_message(const Json& record) {
  return text::is_one_of(string_of(record, "type"), "user/message assistant/message");
}

}  // namespace

const Recordings kRecordings{folders, is_message, read_with<DshReader>};

}  // namespace ctxfold::hosts::dsh
