// A Claude Code transcript: a line for each block of a message, each naming the line before it.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "hosts/claude_code/claude_code.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::hosts::claude_code {
namespace {

void append_texts(std::string& text, const Json& value) {
  if (value.is_string()) text::append(text, std::string_view(value.get_string()), '\n');
  if (value.is_array()) {
    for (const Json& item : value.get_array()) append_texts(text, item);
  } else if (value.is_object()) {
    for (const char* key : {"content", "file", "files", "text", "prompt", "snippet", "subject",
                            "addedLines", "addedBlocks"})
      append_texts(text, member_of(value, key));
  }
}

// A plugin's skills cannot be hidden one by one.
Fixture skill_named(std::string_view name) {
  const size_t colon = name.find(':');
  return {colon == std::string_view::npos ? Fixture::Kind::kSkill : Fixture::Kind::kPlugin,
          std::string(name.substr(0, colon))};
}

// As its tools' names spell it.
Fixture server_named(std::string_view name) {
  Fixture server{Fixture::Kind::kServer, std::string(name)};
  std::ranges::replace_if(server.name, [](char c) { return !text::is_word(c) && c != '-'; }, '_');
  return server;
}

std::optional<Fixture> server_of(std::string_view tool) {
  if (!text::consume(tool, "mcp__") || tool.starts_with("ctxfold__")) return std::nullopt;
  return server_named(tool.substr(0, tool.find("__")));
}

// The skills, MCP servers and instruction files that an attachment shows.
std::vector<Fixture> fixtures_in(const Json& attachment) {
  std::vector<Fixture> fixtures;
  const auto add = [&](Fixture fixture, std::string_view words) {
    if (fixtures.empty() || fixtures.back().name != fixture.name)
      fixtures.push_back(std::move(fixture));
    fixtures.back().tokens += text::estimate_tokens(words) + 1;
  };
  const auto add_file = [&](const Json& file) {
    add({Fixture::Kind::kInstructions, std::string(string_of(file, "path"))},
        string_of(file, "content"));
  };
  const std::string_view type = string_of(attachment, "type");
  if (type == "nested_memory") add_file(member_of(attachment, "content"));
  if (type == "instructions") std::ranges::for_each(items_of(attachment, "files"), add_file);
  if (type == "skill_listing") {
    for (std::string_view line : text::split(string_of(attachment, "content"), '\n')) {
      const std::string_view name =
          text::consume(line, "- ") ? line.substr(0, line.find(": ")) : "";
      if (!name.empty() && !text::contains(name, " ")) {
        add(skill_named(name), line);
      } else if (!fixtures.empty()) {
        add(fixtures.back(), line);
      }
    }
  }
  const std::span<const Json> blocks = items_of(attachment, "addedBlocks");
  for (size_t index = 0; const Json& added : items_of(attachment, "addedNames")) {
    const std::string name = text_in(added);
    if (index < blocks.size()) {
      add(server_named(name), text_in(blocks[index++]));
    } else if (std::optional<Fixture> server = server_of(name)) {
      add(std::move(*server), name);
    }
  }
  return fixtures;
}

std::optional<Fixture> fixture_used_by(const Part& part) {
  constexpr std::string_view kCommand = "<command-name>/";
  if (const size_t at = part.text.find(kCommand); at != std::string::npos) {
    const std::string_view rest = std::string_view(part.text).substr(at + kCommand.size());
    return skill_named(rest.substr(0, rest.find('<')));
  }
  if (part.tool == "Skill")
    return skill_named(string_of(text::parse_or_null(part.arguments), "skill"));
  return server_of(part.tool);
}

// One context: the main conversation, or a subagent's.
class ClaudeCodeThread : public Recorder {
 public:
  ClaudeCodeThread() : Recorder("claude-code") {}

  void read(const Json& line) {
    const std::string id(string_of(line, "uuid"));
    if (!id.empty() && turns_.contains(id)) return;  // resuming can write lines again
    read_facts(line);
    const std::string_view type = string_of(line, "type");
    const std::string_view subtype = string_of(line, "subtype");
    const Json& message = member_of(line, "message");
    now_ms = time_of(line, "timestamp");
    if (subtype == "compact_boundary") {
      set_context({});
      boundary_ = recording.turns.size();
    } else if (subtype == "microcompact_boundary") {
      for (const Json& call :
           items_of(member_of(line, "microcompactMetadata"), "compactedToolIds")) {
        if (const std::optional<Place> place = find_call(text_in(call))) edit({*place});
      }
    } else if (type == "user") {
      read_user(line, formats::read_anthropic_message(message, type));
    } else if (type == "assistant" && string_of(message, "model") != "<synthetic>") {
      read_assistant(message);
    } else if (type == "attachment") {
      read_attachment(member_of(line, "attachment"));
    }
    if (!id.empty()) turns_[id] = context().size();
  }

 private:
  void read_facts(const Json& line) {
    if (recording.directory.empty()) recording.directory = string_of(line, "cwd");
    // A fork's first lines can still name the session that they were copied from.
    if (const std::string_view session = string_of(line, "sessionId"); !session.empty())
      recording.id = session;
    const std::string_view chosen = string_of(line, "customTitle");
    const std::string_view title =
        named_by_user_ || !chosen.empty() ? chosen : string_of(line, "aiTitle");
    if (!title.empty()) recording.title = title;
    named_by_user_ = named_by_user_ || !chosen.empty();
    if (!string_of(member_of(line, "toolUseResult"), "agentId").empty())
      recording.has_subagents_elsewhere = true;
  }

  // Text that the host adds to a request. Most hooks speak only to the user.
  void read_attachment(const Json& attachment) {
    const std::string_view type = string_of(attachment, "type");
    std::string text;
    if (!type.starts_with("hook_") || type == "hook_additional_context")
      append_texts(text, attachment);
    if (string_of(attachment, "commandMode") == "prompt") {
      add_user_turn(std::move(text));  // typed while the agent worked
    } else if (!text.empty()) {
      const size_t note = add_note(std::move(text));
      recording.turns[note].fixtures = fixtures_in(attachment);
    }
  }

  // Each line of a reply repeats its usage, and results of its first calls can stand between them.
  void read_assistant(const Json& message) {
    const std::string id(string_of(message, "id"));
    use_model("anthropic", string_of(message, "model"));
    const auto [found, is_new] = steps_.try_emplace(id);
    size_t& step = found->second;
    if (is_new || id.empty() || step < boundary_) {
      step = add_step(now_ms);
      // A compaction writes the steps that it keeps once more.
      recording.turns[step].inherited = !is_new && !id.empty();
    }
    add_parts(step, formats::read_anthropic_message(message, "assistant").parts);
    Usage usage = formats::read_anthropic_usage(member_of(message, "usage"));
    // Without a stop reason, the output was counted as the reply began.
    if (message.is_object() && message.get_object().contains("stop_reason") &&
        member_of(message, "stop_reason").is_null())
      usage.output = 0;
    usage.output = std::max(usage.output, recording.turns[step].message.usage.output);
    if (!member_of(message, "usage").is_null()) set_usage(step, usage);
  }

  void read_user(const Json& line, formats::Entry entry) {
    for (auto& [given, block, key] : entry.results) {
      const std::optional<Place> place = find_call(given.call_id);
      if (!place) continue;
      const Part& result =
          set_result(*place, std::move(given.text), given.is_error || given.exit_code);
      const bool is_preview = result.text.starts_with("<persisted-output>");
      if (!is_preview && result.tool != "REPL") continue;
      const std::string_view saved =
          string_of(member_of(line, "toolUseResult"), "persistedOutputPath");
      origin(*place) = {
          .cut = is_preview, .saved_file = std::string(saved), .is_left_alone_unless_saved = true};
    }
    if (entry.text.empty()) return;
    const bool is_the_hosts =
        entry.text.starts_with("<task-notification>") || entry.text.starts_with("<local-command-");
    const bool typed = !is_the_hosts && entry.results.empty() && member_of(line, "isMeta") != true;
    if (typed) rewind_to(string_of(line, "parentUuid"));
    add_user_turn(std::move(entry.text), typed);
  }

  // A prompt that follows an older line than the last was typed after a rewind.
  void rewind_to(std::string_view parent) {
    const auto found = turns_.find(std::string(parent));
    if (found == turns_.end() || found->second >= context().size()) return;
    set_context({context().begin(), context().begin() + static_cast<ptrdiff_t>(found->second)});
  }

  std::unordered_map<std::string, size_t> turns_;  // how many the context had after each line
  std::unordered_map<std::string, size_t> steps_;  // by the reply's id
  size_t boundary_ = 0;                            // the first turn after the last compaction
  bool named_by_user_ = false;
};

// Older releases write subagents into the same file.
void read_transcript(const NextRecord& next, const TakeRecording& take) {
  std::map<std::string, ClaudeCodeThread> threads;
  std::unordered_map<std::string, std::string> agent_of_line;
  while (const std::optional<Json> line = next()) {
    std::string agent;
    if (member_of(*line, "isSidechain") == true) {
      const std::string id(string_of(*line, "uuid"));
      const auto parent = agent_of_line.find(std::string(string_of(*line, "parentUuid")));
      agent = string_of(*line, "agentId");
      if (agent.empty()) agent = parent == agent_of_line.end() ? '+' + id : parent->second;
      agent_of_line[id] = agent;
    }
    threads[agent].read(*line);
  }
  for (auto& [agent, thread] : threads) {
    Recording& recording = thread.recording;
    if (!agent.empty()) text::append(recording.id, '/', agent);
    recording.is_subagent = !agent.empty();
    for (const Turn& turn : recording.turns) {
      for (const Part& part : turn.message.parts) {
        if (auto used = fixture_used_by(part)) recording.used_fixtures.push_back(std::move(*used));
      }
    }
    if (threads.size() > 1) recording.has_subagents_elsewhere = false;
    take(std::move(recording));
  }
}

bool is_message(const Json& record) {
  return text::is_one_of(string_of(record, "type"), "user assistant") &&
         member_of(record, "message").is_object();
}

}  // namespace

const Recordings kRecordings{project_folders, is_message, read_transcript, "*/tool-results/*"};

}  // namespace ctxfold::hosts::claude_code
