#include "hosts/codex/codex.h"

#include <array>
#include <fstream>

#include "text/strings.h"

namespace ctxfold::hosts::codex {
namespace {

using enum RemarkForm::Kind;

constexpr std::array kTools{Tool{"exec_command shell_command local_shell", Action::kShell}};

constexpr auto kRemarks = std::to_array<RemarkForm>({
    {"* truncated…*", kCut},
    {"Warning: truncated output*", kCut},
    {"Process exited with code *"},
    {"Process running with session *"},
});

// Codex notes the user's trust under the hook's place among its arguments.
bool trusts_hook() {
  std::ifstream config(home() / "config.toml");
  for (std::string line; std::getline(config, line);) {
    if (text::contains(line, "<session-flags>") && text::contains(line, ":pre_tool_use:0:0"))
      return true;
  }
  return false;
}

// `day` is the folder sessions/YEAR/MONTH/DAY. An archived thread leaves it, but can come back.
bool was_deleted(const std::filesystem::path& day, const std::string& thread) {
  for (const auto& folder : {day, (day / "../../../../archived_sessions").lexically_normal()}) {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      if (text::contains(entry.path().filename().string(), thread)) return false;
    }
    if (error && error != std::errc::no_such_file_or_directory) return false;
  }
  return true;
}

// Codex puts a few lines about a command's run before its output, or wraps both in JSON.
constexpr std::string_view kHeaderEnd = "\nOutput:\n";
constexpr size_t kLongestHeader = 300;

std::optional<int> exit_code_in(std::string_view header) {
  for (const std::string_view line : text::split(header, '\n')) {
    for (const std::string_view label : {"Process exited with code ", "Exit code: "}) {
      if (const std::optional<int> code = exit_code_after(label, line)) return code;
    }
  }
  return std::nullopt;
}

// A command's result as a script prints it whole, with its output last. Null for any other line.
Json read_printed(std::string_view line) {
  Json result = line.starts_with(R"({"chunk_id":)") ? text::parse_or_null(line) : Json();
  if (!member_of(result, "output").is_string() ||
      (result.get_object().end() - 1)->key() != "output")
    return nullptr;
  return result;
}

// Only a result that holds nothing else is taken apart, since a command may print such lines too.
void unwrap_printed(Part& result, std::string& header) {
  std::string plain;  // it starts with any notes of a cut
  std::vector<std::pair<std::string_view, Json>> printed;
  for (const std::string_view line : text::split(result.text, '\n')) {
    if (Json one = read_printed(line); !one.is_null()) {
      printed.emplace_back(line, std::move(one));
    } else if (line.starts_with("Warning: truncated output") ||
               line.starts_with("Total output lines: ")) {
      text::append(plain, line, '\n');
    } else if (!line.empty()) {
      return;
    }
  }
  if (printed.empty()) return;
  for (const auto& [line, one] : printed) {
    if (!plain.empty() && !plain.ends_with('\n')) plain += '\n';
    const std::string_view other_members = line.substr(0, line.find(R"(,"output":")"));
    text::append(printed.size() == 1 ? header : plain, other_members, '}', kHeaderEnd);
    plain += string_of(one, "output");
    if (const auto code = number_of(one, "exit_code"); result.exit_code.value_or(0) == 0)
      result.exit_code = code ? std::optional(static_cast<int>(*code & INT32_MAX)) : std::nullopt;
  }
  result.text = std::move(plain);
}

}  // namespace

std::string take_header(Part& result) {
  const bool is_script = result.text.starts_with("Script ");
  const size_t end = std::string_view(result.text).substr(0, kLongestHeader).find(kHeaderEnd);
  const std::string_view first_word =
      std::string_view(result.text).substr(0, result.text.find(' '));
  if (end == std::string::npos || !text::is_one_of(first_word, "Script Chunk Wall Exit Process"))
    return "";
  std::string header = result.text.substr(0, end + kHeaderEnd.size());
  // A script's header is a block of its own, and blocks are joined by a newline.
  const bool is_joined = is_script && result.text[header.size()] == '\n';
  result.text.erase(0, header.size() + (is_joined ? 1 : 0));
  result.exit_code = exit_code_in(header);
  result.is_error = header.starts_with("Script failed");
  if (is_script && !is_unknown_script(result)) unwrap_printed(result, header);
  return header;
}

bool is_unknown_script(const Part& call) { return call.tool == "exec" || call.tool == "wait"; }

std::vector<Part> read_user_parts(const Json& message) {
  std::vector<Part> parts;
  if (const std::string_view said = string_of(message, "content"); !said.empty())
    parts.push_back({.text = std::string(said)});
  for (const Json& block : items_of(message, "content")) {
    Part& part = parts.emplace_back(Part{.text = std::string(string_of(block, "text"))});
    part.image = string_of(block, "image_url");
    if (!part.image.empty()) part.type = Part::Type::kImage;
    const std::string_view said = text::trim(part.text);
    part.injected = said.starts_with("# AGENTS.md instructions") ||
                    (said.starts_with('<') && said.ends_with('>') && text::contains(said, "</"));
  }
  return parts;
}

std::filesystem::path home() { return folder_from("CODEX_HOME", "~/.codex"); }

// It keeps the two ends of a long output, before the relay sees it.
const Host kHost{.name = "codex",
                 .title = "Codex",
                 .tools = kTools,
                 .guards_writes = trusts_hook,
                 .remarks = kRemarks,
                 .was_deleted = was_deleted,
                 .recordings = &kRecordings,
                 .command = "codex"};

}  // namespace ctxfold::hosts::codex
