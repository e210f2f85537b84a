// OpenCode's exports, database rows and `run` output, in both versions.
#include <algorithm>
#include <boost/json/serialize.hpp>
#include <map>
#include <unordered_map>

#include "hosts/opencode/opencode.h"
#include "text/strings.h"

namespace ctxfold::hosts::opencode {
namespace {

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

// The member that one version of the host names thus, and another otherwise.
const Json& either_member(const Json& holder, std::string_view key, std::string_view other_key) {
  return member_of(holder, member_of(holder, key).is_null() ? other_key : key);
}

int64_t time_in(const Json& holder, std::string_view moment) {
  return time_of(member_of(holder, "time"), moment);
}

// Reads the `tokens` and `cost` of a step or a summary, and notes the cost.
Usage read_usage(Recorder& recorder, const Json& holder) {
  const Json& tokens = member_of(holder, "tokens");
  const Json& cache = member_of(tokens, "cache");
  const Usage usage{count_of(tokens, "input"), count_of(cache, "read"), count_of(cache, "write"),
                    count_of(tokens, "output") + count_of(tokens, "reasoning")};
  recorder.add_cost(usage, dollars_of(holder, "cost"));
  return usage;
}

// False for a tool's part, and any other that is not text.
bool read_text(Recorder& recorder, size_t turn, const Json& part) {
  const std::string_view type = string_of(part, "type");
  if (!text::is_one_of(type, "text reasoning") || member_of(part, "ignored") == true) return false;
  if (type == "text" && member_of(part, "synthetic") == true) {
    recorder.add_parts(turn, {{.text = std::string(string_of(part, "text")), .injected = true}});
  } else {
    recorder.add_block(turn, part);
  }
  return true;
}

Place read_tool(Recorder& recorder, size_t turn, const Json& part) {
  const Json& state = member_of(part, "state");
  const Place place = recorder.add_call(turn, text_in(either_member(part, "callID", "id")),
                                        text_in(either_member(part, "tool", "name")),
                                        arguments_in(member_of(state, "input")));
  // v2's `run` prints v1's shape, with its own content and metadata a level down.
  const Json& metadata = member_of(state, "metadata");
  const bool is_wrapped = !member_of(metadata, "providerCall").is_null();
  const Json& own = is_wrapped ? metadata : state;
  const Json& error = member_of(state, "error");
  std::string text = error.is_object() ? serialize(error) : text_in(error);
  if (error.is_null()) text = text_in(either_member(own, "content", "output"));
  Part& result = recorder.set_result(place, std::move(text),
                                     std::max(time_in(part, "completed"), time_in(state, "end")),
                                     !error.is_null());
  read_metadata(recorder, place, result, member_of(own, "metadata"));
  return place;
}

Recorder recorder_for(const char* format, const Json& info) {
  Recorder recorder(format);
  recorder.recording.id = string_of(info, "id");
  recorder.recording.title = string_of(info, "title");
  const Json& location = member_of(info, "location");
  recorder.recording.directory = string_of(location.is_null() ? info : location, "directory");
  return recorder;
}

size_t add_answer(Recorder& recorder, const Json& info) {
  return recorder.add_step(time_in(info, "created"), time_in(info, "completed"),
                           read_usage(recorder, info));
}

class V1Reader {
 public:
  explicit V1Reader(const Json& info) : recorder(recorder_for("opencode-v1", info)) {}

  void read(const Json& message) {
    const Json& info = member_of(message, "info");
    const int64_t created = time_in(info, "created");
    while (!clearings_.empty() && clearings_.begin()->first <= created)
      recorder.edit({clearings_.extract(clearings_.begin()).mapped()});
    if (string_of(info, "role") != "assistant")
      return read_parts(recorder.add_user_turn("", created), message);
    recorder.use_model(string_of(info, "providerID"), string_of(info, "modelID"));
    const Json& error = member_of(info, "error");
    const bool is_summary = member_of(info, "summary") == true;
    if (!is_summary && (error.is_null() || string_of(error, "name") == "MessageAbortedError"))
      return read_parts(add_answer(recorder, info), message);
    recorder.add_side_request(read_usage(recorder, info), created);
    if (error.is_null()) read_summary(message, created);
  }

  Recorder recorder;

 private:
  void read_parts(size_t turn, const Json& message) {
    turns_[string_of(member_of(message, "info"), "id")] = turn;
    for (const Json& part : items_of(message, "parts")) {
      if (read_text(recorder, turn, part)) continue;
      if (string_of(part, "type") == "tool") {
        const Place place = read_tool(recorder, turn, part);
        if (const int64_t cleared = time_in(member_of(part, "state"), "compacted"))
          clearings_.emplace(cleared, place);
      } else if (string_of(part, "type") == "compaction") {
        const auto tail = turns_.find(string_of(part, "tail_start_id"));
        tail_ = {tail == turns_.end() ? turn : tail->second, turn};
      }
    }
  }

  // The host goes on with the summary, and after it the last turns before the compaction.
  void read_summary(const Json& message, int64_t created) {
    std::vector<size_t> kept = recorder.context();
    std::erase_if(kept, [&](size_t turn) { return turn < tail_.first || turn >= tail_.second; });
    const size_t summary = recorder.add_note("", created);
    for (const Json& part : items_of(message, "parts")) read_text(recorder, summary, part);
    kept.insert(kept.begin(), summary);
    recorder.set_context(std::move(kept));
  }

  std::unordered_map<std::string_view, size_t> turns_;  // by the message's id
  std::multimap<int64_t, Place> clearings_;             // by their time
  std::pair<size_t, size_t> tail_;
};

// What `opencode run --format json` prints. The events name neither the model nor the user's
// prompt.
class RunReader final : public LogReader {
 public:
  void read(const Json& event) override {
    const std::string_view type = string_of(event, "type");
    const Json& part = member_of(event, "part");
    if (part.is_null()) return;
    Session& session = sessions_[std::string(string_of(event, "sessionID"))];
    if (type == "step_start") session.step = session.recorder.add_step(time_of(event, "timestamp"));
    if (!session.step || read_text(session.recorder, *session.step, part)) return;
    if (type == "tool_use") read_tool(session.recorder, *session.step, part);
    if (type == "step_finish")
      session.recorder.set_usage(*session.step, read_usage(session.recorder, part));
  }

  void finish(const TakeRecording& take) override {
    for (auto& [id, session] : sessions_) {
      session.recorder.recording.id = id;
      session.recorder.recording.host = &kV1;
      take(std::move(session.recorder.recording));
    }
  }

 private:
  struct Session {
    Recorder recorder{"opencode-run"};
    std::optional<size_t> step;
  };

  std::map<std::string, Session> sessions_;
};

std::unique_ptr<LogReader> reader_for(const Json& record) {
  return string_of(record, "type") == "step_start" ? std::make_unique<RunReader>() : nullptr;
}

}  // namespace

const Recordings kRecordings{databases, reader_for};

std::optional<Recording> read_export(const Json& record) {
  const std::span<const Json> messages = items_of(record, "messages");
  if (has_member(messages, "info")) return read_v1(record);
  if (has_member(messages, "type") && !has_member(messages, "role")) return read_v2(record);
  return std::nullopt;
}

Recording read_v1(const Json& exported) {
  V1Reader reader(member_of(exported, "info"));
  for (const Json& message : items_of(exported, "messages")) reader.read(message);
  return std::move(reader.recorder.recording);
}

Recording read_v2(const Json& exported) {
  Recorder recorder = recorder_for("opencode-v2", member_of(exported, "info"));
  for (const Json& message : items_of(exported, "messages")) {
    const std::string_view type = string_of(message, "type");
    const int64_t created = time_in(message, "created");
    if (type == "assistant") {
      const Json& model = member_of(message, "model");
      recorder.use_model(string_of(model, "providerID"), string_of(model, "id"));
      const size_t turn = add_answer(recorder, message);
      for (const Json& part : items_of(message, "content")) {
        if (!read_text(recorder, turn, part) && string_of(part, "type") == "tool")
          read_tool(recorder, turn, part);
      }
    } else if (type == "user") {
      recorder.add_user_turn(std::string(string_of(message, "text")), created);
    } else if (text::is_one_of(type, "synthetic system skill")) {
      recorder.add_note(std::string(string_of(message, "text")), created);
    } else if (type == "shell") {
      recorder.add_note(text::concat(string_of(message, "command"), '\n',
                                     string_of(member_of(message, "output"), "output")),
                        created);
    } else if (type == "compaction") {
      recorder.add_side_request(read_usage(recorder, message), created);
      if (string_of(message, "status") != "completed") continue;
      recorder.set_context({});
      recorder.add_note(text::concat(string_of(message, "summary"), string_of(message, "recent")),
                        created);
    }
  }
  return std::move(recorder.recording);
}

}  // namespace ctxfold::hosts::opencode
