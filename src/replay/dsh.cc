// A DeepSeek Harness session log: a header, then events that append to what the model sees or
// replace a range of it.
#include <algorithm>

#include "fold/marker.h"
#include "replay/formats.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

class DshReader {
 public:
  void read(const Json& event) {
    const std::string_view type = string_of(event, "type");
    const Json& data = member_of(event, "data");
    const int64_t time = time_of(event, "time");
    const int64_t number = number_of(event, "seq").value_or(0);
    const Json& operation = member_of(event, "surfaceOp");
    const bool replaces = string_of(operation, "op") == "replace";
    if (type == "session") {
      recorder.recording.directory = string_of(event, "cwd");
      inherited_events_ = number_of(event, "seedLength").value_or(0);
    } else if (type == "step/start") {
      step_started_ = time;
    } else if (type == "tool/result") {
      for (const Json& block : items_of(member_of(data, "message"), "content"))
        read_result(block, number, time, replaces);
    } else if (type == "user/message" || type == "assistant/message") {
      const size_t turn = type == "user/message"
                              ? recorder.add_user_turn(text_in(member_of(data, "content")), time)
                              : read_step(member_of(data, "message"), time);
      recorder.recording.turns[turn].inherited = replaces || number < inherited_events_;
      turns_[number] = turn;
      if (replaces) take_the_place_of(operation);
    }
  }

  Recorder recorder{"dsh"};

 private:
  size_t read_step(const Json& message, int64_t time) {
    const size_t turn = recorder.add_step(step_started_ > 0 ? step_started_ : time);
    recorder.recording.turns[turn].message.ended_ms = time;
    for (const Json& block : items_of(message, "content")) {
      const std::string_view type = string_of(block, "type");
      if (type == "tool-call") {
        recorder.add_call(turn, string_of(block, "id"), string_of(block, "name"),
                          arguments_in(member_of(block, "arguments")));
      } else {
        recorder.add_text(turn, type == "reasoning" ? Part::Type::kReasoning : Part::Type::kText,
                          string_of(block, "text"));
      }
    }
    return turn;
  }

  void read_result(const Json& block, int64_t number, int64_t time, bool replaces) {
    const std::optional<Place> place = recorder.find_call(string_of(block, "toolCallId"));
    if (!place) return;
    turns_[number] = place->turn;
    std::string output = text_in(member_of(block, "content"));
    if (replaces) {
      // With a marker it was ctxfold's decision, which a replay takes afresh.
      if (!fold::find_marker(output)) recorder.edit({*place, std::move(output)});
      return;
    }
    Part& result = recorder.set_result(*place, std::move(output), time);
    result.is_error = member_of(block, "isError") == true;
    std::string_view text = text::trim_right(result.text);
    // The host's note on a result that it has cut comes after the exit code.
    if (const size_t note = text.rfind("\n\n(Omitted ");
        note != std::string_view::npos &&
        text::contains(text.substr(note), "Full formatted result stored at")) {
      text = text.substr(0, note);
      recorder.origin(*place).cut = true;
    }
    result.exit_code = exit_code_after("[exit code: ", text.substr(text.rfind('\n') + 1));
  }

  // Moves the newest turn, a summary, to where the replaced range stood.
  void take_the_place_of(const Json& operation) {
    std::vector<size_t> context = recorder.context();
    const auto position = [&](std::string_view key) {
      const auto turn = turns_.find(number_of(operation, key).value_or(-1));
      return turn == turns_.end() ? context.end() : std::ranges::find(context, turn->second);
    };
    const auto first = position("start");
    const auto last = position("end");
    if (first > last || last >= context.end() - 1) return;
    *first = context.back();
    context.pop_back();
    context.erase(first + 1, last + 1);
    recorder.set_context(std::move(context));
  }

  std::unordered_map<int64_t, size_t> turns_;  // by the number of an event
  int64_t inherited_events_ = 0;
  int64_t step_started_ = 0;
};

}  // namespace

Recording read_dsh(std::span<const Json> lines) {
  DshReader reader;
  for (const Json& line : lines) reader.read(line);
  return std::move(reader.recorder.recording);
}

}  // namespace ctxfold::replay
