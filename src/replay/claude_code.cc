// A Claude Code transcript: a line for each block of a message, each naming the line before it.
#include <algorithm>

#include "formats/codecs.h"
#include "replay/formats.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

class ClaudeCodeReader {
 public:
  ClaudeCodeReader() { recorder.recording.fixed_history = true; }

  void read(const Json& line) {
    const std::string_view id = string_of(line, "uuid");
    if (!id.empty() && turns_.contains(id)) return;  // resuming can write lines again
    if (recorder.recording.directory.empty()) recorder.recording.directory = string_of(line, "cwd");
    const std::string_view type = string_of(line, "type");
    const Json& message = member_of(line, "message");
    if (string_of(line, "subtype") == "compact_boundary") {
      recorder.set_context({});
    } else if (type == "user") {
      read_user(line, formats::read_anthropic_message(message, type));
    } else if (type == "assistant" && string_of(message, "model") != "<synthetic>") {
      read_assistant(message, time_of(line, "timestamp"));
    }
    if (!id.empty()) turns_[id] = recorder.context().size();
  }

  Recorder recorder{"claude-code"};

 private:
  void read_assistant(const Json& message, int64_t time) {
    // Results of a step's first calls can be written before its last calls.
    const std::string_view id = string_of(message, "id");
    if (!step_ || id.empty() || id != step_id_) step_ = recorder.add_step(time);
    step_id_ = id;
    recorder.add_parts(*step_, formats::read_anthropic_message(message, "assistant").parts);
  }

  void read_user(const Json& line, formats::Entry entry) {
    const int64_t time = time_of(line, "timestamp");
    for (auto& [given, block, key] : entry.results) {
      const std::optional<Place> place = recorder.find_call(given.call_id);
      if (!place) continue;
      Part& result = recorder.set_result(*place, std::move(given.text), time);
      result.exit_code = given.exit_code;
      result.is_error = given.is_error;
      if (result.text.starts_with("<persisted-output>")) recorder.origin(*place).cut = true;
    }
    if (entry.text.empty()) return;
    if (entry.results.empty() && member_of(line, "isMeta") != true)
      rewind_to(string_of(line, "parentUuid"));
    recorder.add_user_turn(std::move(entry.text), time);
  }

  // A prompt that follows an older line than the last was typed after a rewind.
  void rewind_to(std::string_view parent) {
    const auto found = turns_.find(parent);
    const std::vector<size_t>& context = recorder.context();
    if (found == turns_.end() || found->second >= context.size()) return;
    recorder.set_context(
        {context.begin(), context.begin() + static_cast<ptrdiff_t>(found->second)});
  }

  std::unordered_map<std::string_view, size_t> turns_;  // how many the context had after each line
  std::optional<size_t> step_;
  std::string_view step_id_;
};

}  // namespace

std::vector<Recording> read_claude_code(std::span<const Json> lines) {
  std::map<std::string, ClaudeCodeReader> agents;
  std::unordered_map<std::string_view, std::string> agent_of_line;
  for (const Json& line : lines) {
    std::string agent;
    if (member_of(line, "isSidechain") == true) {
      const std::string_view id = string_of(line, "uuid");
      const auto parent = agent_of_line.find(string_of(line, "parentUuid"));
      agent = string_of(line, "agentId");
      if (agent.empty())
        agent = parent == agent_of_line.end() ? text::concat('+', id) : parent->second;
      agent_of_line[id] = agent;
    }
    agents[agent].read(line);
  }
  std::vector<Recording> recordings;
  recordings.reserve(agents.size());
  for (auto& [name, reader] : agents) recordings.push_back(std::move(reader.recorder.recording));
  return recordings;
}

}  // namespace ctxfold::replay
