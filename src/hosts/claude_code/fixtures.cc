// The skills, MCP servers and instruction files that a transcript shows.
#include <algorithm>

#include "hosts/claude_code/claude_code.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::hosts::claude_code {
namespace {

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

}  // namespace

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

}  // namespace ctxfold::hosts::claude_code
