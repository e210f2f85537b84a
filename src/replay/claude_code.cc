// A Claude Code transcript: a line for each block of a message, each naming the line before it.
#include <algorithm>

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
      read_user(line, member_of(message, "content"));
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
    recorder.add_text(*step_, Part::Type::kText, string_of(message, "content"));
    for (const Json& block : items_of(message, "content")) {
      recorder.add_text(*step_, Part::Type::kReasoning, string_of(block, "thinking"));
      recorder.add_text(*step_, Part::Type::kText, string_of(block, "text"));
      if (string_of(block, "type") == "tool_use") {
        recorder.add_call(*step_, string_of(block, "id"), string_of(block, "name"),
                          arguments_in(member_of(block, "input")));
      }
    }
  }

  void read_user(const Json& line, const Json& content) {
    const int64_t time = time_of(line, "timestamp");
    bool has_results = false;
    for (const Json& block : items_of(member_of(line, "message"), "content")) {
      const std::optional<Place> place = string_of(block, "type") == "tool_result"
                                             ? recorder.find_call(string_of(block, "tool_use_id"))
                                             : std::nullopt;
      if (!place) continue;
      has_results = true;
      Part& result = recorder.set_result(*place, text_in(member_of(block, "content")), time);
      // The host flags a command that failed as it does a tool that did.
      if (member_of(block, "is_error") == true) {
        result.exit_code = exit_code_after("Exit code ", result.text);
        result.is_error = !result.exit_code;
      }
      if (result.text.starts_with("<persisted-output>")) recorder.origin(*place).cut = true;
    }
    std::string said = text_in(content);
    if (said.empty()) return;
    if (!has_results && member_of(line, "isMeta") != true) rewind_to(string_of(line, "parentUuid"));
    recorder.add_user_turn(std::move(said), time);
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
