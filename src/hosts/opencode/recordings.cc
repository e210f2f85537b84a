// OpenCode's exports, database rows and `run` output, in both versions.
#include <algorithm>
#include <boost/json/serialize.hpp>
#include <map>
#include <unordered_map>

#include "hosts/opencode/opencode.h"
#include "text/strings.h"

namespace ctxfold::hosts::opencode {
namespace {

// The member that one version of the host names thus, and another otherwise.
const Json& either_member(const Json& holder, std::string_view key, std::string_view other_key) {
  return member_of(holder, member_of(holder, key).is_null() ? other_key : key);
}

int64_t time_in(const Json& holder, std::string_view moment) {
  return time_of(member_of(holder, "time"), moment);
}

// The file in which the host has saved the whole of an output that it cut.
std::string_view saved_file(const Json& metadata, std::string_view shown) {
  const std::string_view named = string_of(metadata, "outputPath");
  // v2's shell names it only in the output's footer.
  constexpr std::string_view kFooter = "; full output saved to ";
  const size_t footer = shown.rfind(kFooter);
  if (!named.empty() || footer == std::string_view::npos) return named;
  shown.remove_prefix(footer + kFooter.size());
  return shown.substr(0, shown.substr(0, shown.find('\n')).rfind(']'));
}

// One session, from the messages of either version or from events.
class SessionReader : public Recorder {
 public:
  SessionReader(const char* format, const Json& info) : Recorder(format) {
    recording.id = string_of(info, "id");
    recording.title = string_of(info, "title");
    const Json& location = member_of(info, "location");
    recording.directory = string_of(location.is_null() ? info : location, "directory");
  }

  void read_v1_message(const Json& message) {
    const Json& info = member_of(message, "info");
    now_ms = time_in(info, "created");
    while (!clearings_.empty() && clearings_.begin()->first <= now_ms)
      edit({clearings_.extract(clearings_.begin()).mapped()});
    if (string_of(info, "role") != "assistant") return read_v1_parts(add_user_turn(""), message);
    use_model(string_of(info, "providerID"), string_of(info, "modelID"));
    const Json& error = member_of(info, "error");
    const bool is_summary = member_of(info, "summary") == true;
    if (!is_summary && (error.is_null() || string_of(error, "name") == "MessageAbortedError"))
      return read_v1_parts(add_answer(info), message);
    add_side_request(read_usage(info));
    if (!error.is_null()) return;
    // The host goes on with the summary, and after it the last turns before the compaction.
    std::vector<size_t> kept = context();
    std::erase_if(kept, [&](size_t turn) { return turn < tail_.first || turn >= tail_.second; });
    kept.insert(kept.begin(), add_note(""));
    for (const Json& part : items_of(message, "parts")) read_text(kept[0], part);
    set_context(std::move(kept));
  }

  void read_v2_message(const Json& message) {
    const std::string_view type = string_of(message, "type");
    now_ms = time_in(message, "created");
    if (type == "assistant") {
      const Json& model = member_of(message, "model");
      use_model(string_of(model, "providerID"), string_of(model, "id"));
      const size_t turn = add_answer(message);
      for (const Json& part : items_of(message, "content"))
        string_of(part, "type") == "tool" ? read_tool(turn, part) : read_text(turn, part);
    } else if (text::is_one_of(type, "user synthetic system skill")) {
      add_user_turn(std::string(string_of(message, "text")), type == "user");
    } else if (type == "shell") {
      add_note(text::concat(string_of(message, "command"), '\n',
                            string_of(member_of(message, "output"), "output")));
    } else if (type == "compaction") {
      add_side_request(read_usage(message));
      if (string_of(message, "status") != "completed") return;
      set_context({});
      add_note(text::concat(string_of(message, "summary"), string_of(message, "recent")));
    }
  }

  void read_event(std::string_view type, const Json& part) {
    if (type == "step_start") add_step(now_ms);
    if (recording.turns.empty()) return;
    const size_t step = recording.turns.size() - 1;
    type == "tool_use" ? read_tool(step, part) : read_text(step, part);
    if (type == "step_finish") set_usage(step, read_usage(part));
  }

 private:
  // Reads the `tokens` and `cost` of a step or a summary, and notes the cost.
  Usage read_usage(const Json& holder) {
    const Json& tokens = member_of(holder, "tokens");
    const Json& cache = member_of(tokens, "cache");
    const Usage usage{count_of(tokens, "input"), count_of(cache, "read"), count_of(cache, "write"),
                      count_of(tokens, "output") + count_of(tokens, "reasoning")};
    add_cost(usage, dollars_of(holder, "cost"));
    return usage;
  }

  size_t add_answer(const Json& info) {
    now_ms = time_in(info, "completed");
    return add_step(time_in(info, "created"), read_usage(info));
  }

  void read_text(size_t turn, const Json& part) {
    const std::string_view type = string_of(part, "type");
    if (!text::is_one_of(type, "text reasoning") || member_of(part, "ignored") == true) return;
    if (type != "text" || member_of(part, "synthetic") != true) return add_block(turn, part);
    add_parts(turn, {{.text = std::string(string_of(part, "text")), .injected = true}});
  }

  void read_tool(size_t turn, const Json& part) {
    const Json& state = member_of(part, "state");
    const Place place{turn, recording.turns[turn].message.parts.size()};
    add_parts(turn, {{.type = Part::Type::kTool,
                      .call_id = text_in(either_member(part, "callID", "id")),
                      .tool = text_in(either_member(part, "tool", "name")),
                      .arguments = arguments_in(member_of(state, "input"))}});
    if (const int64_t cleared = time_in(state, "compacted")) clearings_.emplace(cleared, place);
    // v2's `run` prints v1's shape, with its own content and metadata a level down.
    const Json& wrapper = member_of(state, "metadata");
    const Json& own = member_of(wrapper, "providerCall").is_null() ? state : wrapper;
    const Json& error = member_of(state, "error");
    std::string text = error.is_object() ? serialize(error) : text_in(error);
    if (error.is_null()) text = text_in(either_member(own, "content", "output"));
    now_ms = std::max(time_in(part, "completed"), time_in(state, "end"));
    Part& result = set_result(place, std::move(text), !error.is_null());

    const Json& metadata = member_of(own, "metadata");
    if (const auto code = number_of(metadata, "exit"))
      result.exit_code = static_cast<int>(std::min<int64_t>(*code, INT32_MAX));
    if (const Json& fold = member_of(metadata, "ctxfold"); !string_of(fold, "hash").empty()) {
      origin(place).tokens_unfolded = number_of(fold, "tokensBefore");
    } else if (member_of(metadata, "truncated") == true) {
      const std::string file(saved_file(metadata, result.text));
      origin(place) = {.cut = !file.empty(), .saved_file = file};
    }
  }

  void read_v1_parts(size_t turn, const Json& message) {
    turns_[string_of(member_of(message, "info"), "id")] = turn;
    for (const Json& part : items_of(message, "parts")) {
      string_of(part, "type") == "tool" ? read_tool(turn, part) : read_text(turn, part);
      if (string_of(part, "type") != "compaction") continue;
      const auto tail = turns_.find(string_of(part, "tail_start_id"));
      tail_ = {tail == turns_.end() ? turn : tail->second, turn};
    }
  }

  // Only v1 has a use for these.
  std::unordered_map<std::string_view, size_t> turns_;  // by the message's id
  std::multimap<int64_t, Place> clearings_;             // by their time
  std::pair<size_t, size_t> tail_;
};

// What `opencode run --format json` prints. The events name neither the model nor the prompt.
void read_run(const NextRecord& next, const TakeRecording& take) {
  std::map<std::string, SessionReader> sessions;
  while (const std::optional<Json> event = next()) {
    if (member_of(*event, "part").is_null()) continue;
    const std::string id(string_of(*event, "sessionID"));
    SessionReader& session = sessions.try_emplace(id, "opencode-run", Json()).first->second;
    session.now_ms = time_of(*event, "timestamp");
    session.read_event(string_of(*event, "type"), member_of(*event, "part"));
  }
  for (auto& [id, session] : sessions) {
    session.recording.id = id;
    session.recording.host = &kV1;
    take(std::move(session.recording));
  }
}

bool starts_step(const Json& record) { return string_of(record, "type") == "step_start"; }

}  // namespace

const Recordings kRecordings{databases, starts_step, read_run};

std::optional<Recording> read_export(const Json& record) {
  const std::span<const Json> messages = items_of(record, "messages");
  if (has_member(messages, "info")) return read_v1(record);
  if (has_member(messages, "type") && !has_member(messages, "role")) return read_v2(record);
  return std::nullopt;
}

Recording read_v1(const Json& exported) {
  SessionReader reader("opencode-v1", member_of(exported, "info"));
  for (const Json& message : items_of(exported, "messages")) reader.read_v1_message(message);
  return std::move(reader.recording);
}

Recording read_v2(const Json& exported) {
  SessionReader reader("opencode-v2", member_of(exported, "info"));
  for (const Json& message : items_of(exported, "messages")) reader.read_v2_message(message);
  return std::move(reader.recording);
}

}  // namespace ctxfold::hosts::opencode
