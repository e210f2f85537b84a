// A Codex rollout: items of the Responses API, each in an envelope with its time, among events.
#include <algorithm>
#include <boost/json/parse.hpp>

#include "formats/codecs.h"
#include "replay/formats.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

// A command's output follows a few lines about its run.
std::optional<int> exit_code_in_header(std::string_view output) {
  constexpr size_t kLongestHeader = 300;
  for (const std::string_view line : text::split(output.substr(0, kLongestHeader), '\n')) {
    if (line == "Output:") break;
    for (const std::string_view label : {"Process exited with code ", "Exit code: "}) {
      if (const std::optional<int> code = exit_code_after(label, line)) return code;
    }
  }
  return std::nullopt;
}

class CodexReader {
 public:
  void read(const Json& line) {
    const std::string_view type = string_of(line, "type");
    const Json& payload = member_of(line, "payload");
    time_ = time_of(line, "timestamp");
    if (payload.is_null()) return read_item(line);  // early rollouts have no envelopes
    recorder.recording.format = "codex";
    recorder.recording.fixed_history = true;
    if (type == "response_item") {
      read_item(payload);
    } else if (type == "session_meta") {
      recorder.recording.directory = string_of(payload, "cwd");
    } else if (type == "compacted") {
      compact(payload);
    } else if (type == "event_msg" && string_of(payload, "type") == "thread_rolled_back") {
      roll_back(number_of(payload, "num_turns").value_or(0));
    }
  }

  Recorder recorder{"messages"};

 private:
  // A response's items come together, so the first after anything else starts a step.
  size_t step() {
    if (!step_) step_ = recorder.add_step(time_);
    return *step_;
  }

  bool is_user_turn(size_t turn) const {
    return recorder.recording.turns[turn].message.role == Message::Role::kUser;
  }

  void read_item(const Json& item) {
    formats::Entry entry = formats::read_response_item(item);
    if (entry.role == "assistant") return recorder.add_parts(step(), std::move(entry.parts));
    if (entry.role.empty()) return;
    step_.reset();
    if (entry.results.empty()) recorder.add_user_turn(std::move(entry.text), time_);
    for (auto& [given, block, key] : entry.results) {
      if (const auto place = recorder.find_call(given.call_id))
        read_result(*place, std::move(given.text));
    }
  }

  void read_result(Place place, std::string output) {
    Part& result = recorder.set_result(place, std::move(output), time_);
    result.exit_code = exit_code_in_header(result.text);
    if (result.text.starts_with(R"({"output":)")) {  // the shell's form before the header
      boost::json::error_code error;
      const Json wrapped = boost::json::parse(result.text, error);
      if (const auto code = number_of(member_of(wrapped, "metadata"), "exit_code")) {
        result.exit_code = static_cast<int>(std::min<int64_t>(*code, INT32_MAX));
        result.text = string_of(wrapped, "output");
      }
    }
    if (text::contains(result.text, " tokens truncated…")) recorder.origin(place).cut = true;
  }

  void compact(const Json& payload) {
    step_.reset();
    const std::span<const Json> history = items_of(payload, "replacement_history");
    std::vector<size_t> kept = recorder.context();
    std::erase_if(kept, [&](size_t turn) { return !history.empty() || !is_user_turn(turn); });
    recorder.set_context(std::move(kept));
    if (history.empty()) recorder.add_user_turn(std::string(string_of(payload, "message")), time_);
    const size_t first = recorder.recording.turns.size();
    for (const Json& item : history) read_item(item);
    for (Turn& turn : std::span(recorder.recording.turns).subspan(first)) turn.inherited = true;
    step_.reset();
  }

  void roll_back(int64_t user_turns) {
    step_.reset();
    std::vector<size_t> kept = recorder.context();
    // The host's own notes stand beside a prompt, and go with it.
    for (; user_turns > 0 && !kept.empty(); --user_turns) {
      while (!kept.empty() && !is_user_turn(kept.back())) kept.pop_back();
      while (!kept.empty() && is_user_turn(kept.back())) kept.pop_back();
    }
    recorder.set_context(std::move(kept));
  }

  std::optional<size_t> step_;
  int64_t time_ = 0;
};

}  // namespace

Recording read_codex(std::span<const Json> lines) {
  CodexReader reader;
  for (const Json& line : lines) reader.read(line);
  return std::move(reader.recorder.recording);
}

}  // namespace ctxfold::replay
