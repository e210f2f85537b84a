// A DeepSeek Harness session log, in formats 0 to 4: a header, then events that append to what the
// model sees, its surface, or replace a range of that.
#include <algorithm>

#include "ctxfold/ctxfold.h"
#include "replay/hosts/readers.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

constexpr size_t kNewestFormat = 4;

Usage dsh_usage(const Json& data) {
  const Json& usage = member_of(data, "usage");
  return {count_of(usage, "inputTokens"), count_of(usage, "cacheReadTokens"),
          count_of(usage, "cacheWriteTokens"), count_of(usage, "outputTokens")};
}

class DshReader final : public LogReader {
 public:
  void read(const Json& event) override {
    const std::string_view type = string_of(event, "type");
    const Json& data = member_of(event, "data");
    const int64_t time = time_of(event, "time");
    if (type == "session") {
      read_header(event);
    } else if (type == "session/end-seed" && member_of(data, "inherited") == true) {
      for (Turn& turn : recorder_.recording.turns) turn.inherited = true;
      recorder_.recording.side_requests.clear();
    } else if (type == "session/title") {
      recorder_.recording.title = string_of(data, "title");
    } else if (type == "request/context") {
      recorder_.use_model(string_of(data, "provider"), string_of(data, "model")).context_limit =
          count_of(data, "contextWindow");
    } else if (offers_own_tools(items_of(member_of(data, "header"), "tools"))) {
      recorder_.recording.ran_with_ctxfold = true;
    } else if (type == "step/start") {
      step_started_ = time;
    } else if (type == "compaction/summary" && !is_inherited(event)) {
      recorder_.add_side_request(dsh_usage(data), time);
    } else if (type == "tool/result" || type.ends_with("/message")) {
      read_surface_event(event, type, data, time);
    }
  }

  std::vector<Recording> finish() override {
    std::vector<Recording> recordings;
    recordings.push_back(std::move(recorder_.recording));
    return recordings;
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
    recorder_.recording.id = string_of(header, "id");
    recorder_.recording.directory = string_of(header, "cwd");
    inherited_events_ = number_of(header, "seedLength").value_or(0);
  }

  bool is_inherited(const Json& event) const {
    return number_of(event, "seq").value_or(0) < inherited_events_;
  }

  void read_surface_event(const Json& event, std::string_view type, const Json& data,
                          int64_t time) {
    const Json& operation = member_of(event, "surfaceOp");
    const bool replaces = string_of(operation, "op") == "replace";
    const Json& message = member_of(data, "message");
    Node node{number_of(event, "seq").value_or(0)};
    if (type == "tool/result") {
      // From format 4, the message is the result itself.
      const bool is_flat = string_of(message, "role") == "tool";
      for (const Json& result : is_flat ? std::span(&message, 1) : items_of(message, "content"))
        node.turn = read_result(result, time, replaces);
    } else if (type == "user/message" || type == "assistant/message") {
      node.turn = type == "user/message" ? read_user(data, time) : read_step(data, time);
      recorder_.recording.turns[*node.turn].inherited = replaces || is_inherited(event);
    }
    replaces ? replace(operation, node) : surface_.push_back(node);
  }

  size_t read_user(const Json& message, int64_t time) {
    std::string text = text_in(member_of(message, "content"));
    return string_of(member_of(message, "source"), "kind") == "plugin"
               ? recorder_.add_note(std::move(text), time)
               : recorder_.add_user_turn(std::move(text), time);
  }

  size_t read_step(const Json& data, int64_t time) {
    const Json& message = member_of(data, "message");
    const Json& source = member_of(message, "source");
    recorder_.use_model(string_of(source, "provider"), string_of(source, "model"));
    const size_t turn = recorder_.add_step(step_started_ > 0 ? step_started_ : time);
    recorder_.recording.turns[turn].message.ended_ms = time;
    recorder_.set_usage(turn, dsh_usage(data));
    for (const Json& block : items_of(message, "content")) {
      const std::string_view type = string_of(block, "type");
      if (type == "tool-call") {
        recorder_.add_call(turn, string_of(block, "id"), string_of(block, "name"),
                           arguments_in(member_of(block, "arguments")));
      } else {
        recorder_.add_text(turn, type == "reasoning" ? Part::Type::kReasoning : Part::Type::kText,
                           string_of(block, "text"));
      }
    }
    return turn;
  }

  std::optional<size_t> read_result(const Json& given, int64_t time, bool replaces) {
    const std::optional<Place> place = recorder_.find_call(string_of(given, "toolCallId"));
    if (!place) return std::nullopt;
    std::string output = text_in(member_of(given, "content"));
    if (replaces) {
      recorder_.edit({*place, std::move(output)});
      return place->turn;
    }
    Part& result = recorder_.set_result(*place, std::move(output), time);
    result.is_error = member_of(given, "isError") == true;
    std::string_view text = text::trim_right(result.text);
    // The host's note on a result that it has cut comes after the exit code.
    if (const size_t note = text.rfind("\n\n(Omitted ");
        note != std::string_view::npos &&
        text::contains(text.substr(note), "Full formatted result stored at")) {
      text = text.substr(0, note);
      recorder_.origin(*place).cut = true;
    }
    result.exit_code = exit_code_after("[exit code: ", text.substr(text.rfind('\n') + 1));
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
    std::vector<size_t> context;
    std::vector<bool> is_kept(recorder_.recording.turns.size());
    for (const auto& [event, turn] : surface_) {
      if (!turn || is_kept[*turn]) continue;
      is_kept[*turn] = true;
      context.push_back(*turn);
    }
    recorder_.set_context(std::move(context));
  }

  Recorder recorder_{"dsh"};
  std::vector<Node> surface_;
  int64_t inherited_events_ = 0;
  int64_t step_started_ = 0;
};

}  // namespace

std::unique_ptr<LogReader> dsh_reader() { return std::make_unique<DshReader>(); }

}  // namespace ctxfold::replay
