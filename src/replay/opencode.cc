// What `opencode export` (v1) and `opencode session export` (v2) print.
#include <algorithm>
#include <boost/json/serialize.hpp>

#include "replay/formats.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

int64_t time_in(const Json& holder, std::string_view moment) {
  return time_of(member_of(holder, "time"), moment);
}

void read_metadata(Recorder& recorder, Place place, Part& result, const Json& metadata) {
  if (const auto code = number_of(metadata, "exit"))
    result.exit_code = static_cast<int>(std::min<int64_t>(*code, INT32_MAX));
  if (const Json& fold = member_of(metadata, "ctxfold"); !string_of(fold, "hash").empty()) {
    recorder.origin(place).tokens_unfolded = number_of(fold, "tokensBefore");
    return;
  }
  if (member_of(metadata, "truncated") != true) return;
  std::string_view file = string_of(metadata, "outputPath");
  // v2's shell names the file only in the output's footer.
  constexpr std::string_view kFooter = "; full output saved to ";
  if (const size_t footer = result.text.rfind(kFooter);
      file.empty() && footer != std::string::npos) {
    file = std::string_view(result.text).substr(footer + kFooter.size());
    file = file.substr(0, file.substr(0, file.find('\n')).rfind(']'));
  }
  if (!file.empty()) recorder.origin(place) = {.cut = true, .saved_file = std::string(file)};
}

// False for a tool's part, and any other that is not text.
bool read_text(Recorder& recorder, size_t turn, const Json& part) {
  const std::string_view type = string_of(part, "type");
  if (!text::is_one_of(type, "text reasoning") || member_of(part, "ignored") == true) return false;
  recorder.add_text(turn, type == "text" ? Part::Type::kText : Part::Type::kReasoning,
                    string_of(part, "text"));
  return true;
}

class V1Reader {
 public:
  void read(const Json& message) {
    const Json& info = member_of(message, "info");
    const int64_t created = time_in(info, "created");
    while (!clearings_.empty() && clearings_.begin()->first <= created)
      recorder.edit({clearings_.extract(clearings_.begin()).mapped()});
    const Json& error = member_of(info, "error");
    if (string_of(info, "role") != "assistant") {
      read_parts(recorder.add_user_turn("", created), message);
    } else if (member_of(info, "summary") == true) {
      if (error.is_null()) read_summary(message, created);
    } else if (error.is_null() || string_of(error, "name") == "MessageAbortedError") {
      const size_t turn = recorder.add_step(created);
      recorder.recording.turns[turn].message.ended_ms =
          std::max(created, time_in(info, "completed"));
      read_parts(turn, message);
    }
  }

  Recorder recorder{"opencode-v1"};

 private:
  void read_parts(size_t turn, const Json& message) {
    turns_[string_of(member_of(message, "info"), "id")] = turn;
    for (const Json& part : items_of(message, "parts")) {
      if (read_text(recorder, turn, part)) continue;
      if (string_of(part, "type") == "tool") read_call(turn, part);
      if (string_of(part, "type") != "compaction") continue;
      const auto tail = turns_.find(string_of(part, "tail_start_id"));
      tail_ = {tail == turns_.end() ? turn : tail->second, turn};
    }
  }

  void read_call(size_t turn, const Json& part) {
    const Json& state = member_of(part, "state");
    const Place place = recorder.add_call(turn, string_of(part, "callID"), string_of(part, "tool"),
                                          arguments_in(member_of(state, "input")));
    const bool failed = string_of(state, "status") == "error";
    Part& result =
        recorder.set_result(place, std::string(string_of(state, failed ? "error" : "output")), 0);
    result.is_error = failed;
    read_metadata(recorder, place, result, member_of(state, "metadata"));
    if (const int64_t cleared = time_in(state, "compacted")) clearings_.emplace(cleared, place);
  }

  // The host goes on with the summary, and after it the last turns before the compaction.
  void read_summary(const Json& message, int64_t created) {
    std::vector<size_t> kept = recorder.context();
    std::erase_if(kept, [&](size_t turn) { return turn < tail_.first || turn >= tail_.second; });
    const size_t summary = recorder.add_user_turn("", created);
    for (const Json& part : items_of(message, "parts")) read_text(recorder, summary, part);
    kept.insert(kept.begin(), summary);
    recorder.set_context(std::move(kept));
  }

  std::unordered_map<std::string_view, size_t> turns_;  // by the message's id
  std::multimap<int64_t, Place> clearings_;             // by their time
  std::pair<size_t, size_t> tail_;
};

void read_v2_step(Recorder& recorder, const Json& message) {
  const size_t turn = recorder.add_step(time_in(message, "created"));
  Message& step = recorder.recording.turns[turn].message;
  step.ended_ms = std::max(step.started_ms, time_in(message, "completed"));
  for (const Json& part : items_of(message, "content")) {
    if (read_text(recorder, turn, part) || string_of(part, "type") != "tool") continue;
    const Json& state = member_of(part, "state");
    const Place place = recorder.add_call(turn, string_of(part, "id"), string_of(part, "name"),
                                          arguments_in(member_of(state, "input")));
    const Json& error = member_of(state, "error");
    Part& result = recorder.set_result(
        place, error.is_null() ? text_in(member_of(state, "content")) : serialize(error),
        time_in(part, "completed"));
    result.is_error = !error.is_null();
    read_metadata(recorder, place, result, member_of(state, "metadata"));
  }
}

}  // namespace

Recording read_opencode_v1(const Json& exported) {
  V1Reader reader;
  reader.recorder.recording.directory = string_of(member_of(exported, "info"), "directory");
  for (const Json& message : items_of(exported, "messages")) reader.read(message);
  return std::move(reader.recorder.recording);
}

Recording read_opencode_v2(const Json& exported) {
  Recorder recorder("opencode-v2");
  recorder.recording.directory =
      string_of(member_of(member_of(exported, "info"), "location"), "directory");
  for (const Json& message : items_of(exported, "messages")) {
    const std::string_view type = string_of(message, "type");
    const int64_t created = time_in(message, "created");
    if (type == "assistant") {
      read_v2_step(recorder, message);
    } else if (text::is_one_of(type, "user synthetic system skill")) {
      recorder.add_user_turn(std::string(string_of(message, "text")), created);
    } else if (type == "shell") {
      recorder.add_user_turn(text::concat(string_of(message, "command"), '\n',
                                          string_of(member_of(message, "output"), "output")),
                             created);
    } else if (type == "compaction" && string_of(message, "status") == "completed") {
      recorder.set_context({});
      recorder.add_user_turn(
          text::concat(string_of(message, "summary"), string_of(message, "recent")), created);
    }
  }
  return std::move(recorder.recording);
}

}  // namespace ctxfold::replay
