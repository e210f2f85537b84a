// What a record, and the text behind it, say of one call.
#include <algorithm>
#include <boost/json/serialize.hpp>
#include <vector>

#include "calls/paths.h"
#include "compaction/folder.h"
#include "text/json.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/terminal.h"
#include "text/utf8.h"

namespace ctxfold::compaction {
namespace {

using calls::Action;

constexpr size_t kLongestSubject = 200;
constexpr size_t kLongestQuote = 160;
// How a call ended is looked for in this many lines at each end of its result.
constexpr size_t kEdgeLines = 4;

std::string one_line(std::string_view text, size_t bytes) {
  std::string line;
  for (const char c : text::trim(text)) {
    if (line.size() > bytes + 4) break;
    if (c == '\n') line += line.ends_with(' ') ? "⏎ " : " ⏎ ";
    if (!text::is_space(c) || !line.ends_with(' ')) line += text::is_space(c) ? ' ' : c;
  }
  return text::abbreviate(line, bytes);
}

std::string spelled(const text::Json& value) {
  return value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value);
}

// Each argument for which `wanted` holds, between tags with its name.
template <typename Wanted>
std::string tagged_arguments(std::string_view arguments, Wanted wanted) {
  const text::Json parsed = text::parse_or_null(arguments);
  if (!parsed.is_object()) return text::concat("<input>", arguments, "</input>\n");
  std::string out;
  for (const auto& member : parsed.get_object()) {
    const std::string_view name = member.key();
    if (const std::string value = spelled(member.value()); wanted(value))
      text::append(out, '<', name, '>', value, "</", name, ">\n");
  }
  return out;
}

// The first or last few lines that are not blank, from the edge inwards.
std::vector<std::string> edge_lines(std::string_view text, bool at_end) {
  std::vector<std::string> lines;
  while (lines.size() < kEdgeLines && !(text = text::trim(text)).empty()) {
    const std::string_view line =
        at_end ? text.substr(text.rfind('\n') + 1) : text.substr(0, text.find('\n'));
    text = at_end ? text.substr(0, text.size() - line.size()) : text.substr(line.size());
    const std::string_view start = text::first_bytes(line, 4 * kLongestQuote);
    if (!line.starts_with("[ctxfold: "))
      lines.push_back(
          one_line(text::resolve_terminal(start).value_or(std::string(start)), kLongestQuote));
  }
  return lines;
}

// In the words of a report, and not of code that handles errors.
bool says_trouble(const std::string& line) {
  const std::string lower = text::lowercase(line);
  return text::contains(line, "FAIL") ||
         text::contains_any(lower, {"failed", "failing", "error:", " errors", "error]",
                                    "fatal:", "panic:", "aborted", "interrupted", "timed out",
                                    "killed", "denied", "not found", "no such"});
}

// Hosts word this in many ways, and each names the job or the agent by an id.
bool names_running_work(const std::string& line) {
  const std::string lower = text::lowercase(line);
  return text::contains_any(lower, {"running", "background", "launched", "started"}) &&
         text::contains_any(lower, {" id ", " id:", "_id", "task ", "job "});
}

bool names_agent(const std::string& line) {
  return text::contains_any(text::lowercase(line), {"id:", "id=", "id\""});
}

// It may hold the user's reasons. Not every host reports it as an error.
bool is_refusal(const FoldedCall& folded) {
  const std::string_view said = text::trim(folded.result);
  const std::string line = text::lowercase(text::first_bytes(said.substr(0, said.find('\n')), 200));
  return (folded.part.is_error || said.size() < 1000) &&
         text::contains_any(line, {"user ", " user"}) &&
         text::contains_any(
             line, {"reject", "denied", "doesn't want", "declin", "refus", "cancel", "dismiss"});
}

std::string failure_of(const FoldedCall& folded, std::string_view output) {
  std::string outcome = " → FAILED";
  if (folded.part.exit_code.value_or(0) != 0)
    text::append(outcome, " (exit ", *folded.part.exit_code, ')');
  if (folded.call.action != Action::kShell)
    return text::concat(outcome, ": ", one_line(output, kLongestQuote));
  const std::vector<std::string> ending = edge_lines(output, true);
  if (ending.empty()) return outcome;
  const auto trouble = std::ranges::find_if(ending, says_trouble);
  return text::concat(outcome, ", ending: ", trouble == ending.end() ? ending[0] : *trouble);
}

// A pipeline's exit status, or a tool that reports no errors, can hide a failure.
void add_outcome(Entry& entry, const FoldedCall& folded, std::string_view output) {
  const calls::Call& call = folded.call;
  if (folded.part.type == Part::Type::kUnfinishedCall) {
    entry.text += " → INTERRUPTED";
  } else if (folded.part.is_error || folded.part.exit_code.value_or(0) != 0) {
    entry.text += failure_of(folded, output);
  } else if (call.action != Action::kRead && call.action != Action::kSearch &&
             call.action != Action::kRetrieval) {
    std::vector<std::string> lines = edge_lines(output, true);
    const std::vector<std::string> start = edge_lines(output, false);
    const bool is_report = call.action == Action::kReport;
    const bool shows_files = (!call.reads.empty() || call.searches) && !call.prints_more;
    if (!start.empty()) lines.push_back(start[0]);
    const auto trouble = std::ranges::find_if(lines, says_trouble);
    if (trouble != lines.end() && !is_report && !shows_files &&
        (call.action != Action::kEdit || lines.size() <= 2))
      entry.text += text::concat(" → said: ", *trouble);
    lines.insert(lines.end(), start.begin(), start.end());
    const auto running = std::ranges::find_if(lines, is_report ? names_agent : names_running_work);
    if (running == lines.end() || shows_files) return;
    entry.kind = Entry::Kind::kJob;
    entry.key = *running;
    text::append(entry.text, " → said: ", *running);
  }
}

void add_changes(Entry& entry, const FoldedCall& folded) {
  for (const calls::FileChange& change : folded.call.changes) {
    if (change.failed || folded.part.type != Part::Type::kTool) return;
    text::append(entry.changed, calls::relative_path(change.path, folded.directory), '\n');
    entry.is_guess = folded.call.action != Action::kEdit;
    entry.replaced_all = change.whole || entry.is_guess;
  }
  entry.replaced = folded.call.replaced;
  if (folded.call.action == Action::kEdit && !entry.changed.empty())
    entry.passage = text::join(folded.call.written, "\n…\n");
}

// A task's calls share a key, so that only its last state stays, beside the call that made it.
void add_task(Entry& entry, const FoldedCall& folded) {
  const text::Json arguments = text::parse_or_null(folded.part.arguments);
  const std::string_view id = text::string_of(arguments, "taskId");
  if (id.empty()) {
    std::string_view number = folded.result.substr(folded.result.find('#') + 1);
    entry.key = text::concat("task ", text::consume_number(number).value_or(0));
    entry.text =
        text::concat("- ", folded.part.tool, " → ", one_line(folded.result, kLongestSubject));
    if (const std::string_view about = text::string_of(arguments, "description"); !about.empty())
      text::append(entry.text, ":\n", fenced(about));
    entry.kind = Entry::Kind::kInForce;
  } else if (text::is_one_of(text::string_of(arguments, "status"), "completed deleted")) {
    entry.key = text::concat("task ", id);
  }
}

}  // namespace

std::string name_call(const FoldedCall& folded) {
  const calls::Call& call = folded.call;
  std::string subject(call.action == Action::kShell
                          ? call.subject
                          : calls::relative_path(call.subject, folded.directory));
  if (call.action == Action::kEdit && (call.changes.size() > 1 || subject.empty())) {
    subject.clear();
    for (const calls::FileChange& change : call.changes)
      text::append(subject, subject.empty() ? "" : ", ",
                   calls::relative_path(change.path, folded.directory));
  } else if (call.action == Action::kRead && call.reads.size() == 1 && call.reads[0].first > 0 &&
             call.reads[0].last != calls::FileRead::kToEnd) {
    text::append(subject, " (lines ", call.reads[0].first, '-', call.reads[0].last, ')');
  } else if (call.action == Action::kTaskItem ||
             (subject.empty() && call.action != Action::kTodo)) {
    subject.clear();
    const text::Json arguments = text::parse_or_null(folded.part.arguments);
    if (!arguments.is_object()) return one_line(folded.part.tool, kLongestSubject);
    for (const auto& member : arguments.get_object())
      text::append(subject, std::string_view(member.key()), '=', spelled(member.value()), ' ');
  }
  return one_line(text::concat(folded.part.tool, ' ', subject), kLongestSubject);
}

std::string spell_out_call(const FoldedCall& folded) {
  const Part& part = folded.part;
  const std::string_view tag = part.type == Part::Type::kUnfinishedCall ? "interrupted"
                               : part.is_error                          ? "error"
                                                                        : "result";
  std::string out = tagged_arguments(part.arguments, [](std::string_view) { return true; });
  text::append(out, '<', tag, ">\n", folded.result, "</", tag, ">\n");
  if (part.exit_code.value_or(0) != 0) text::append(out, "exit status ", *part.exit_code, '\n');
  return out;
}

Entry entry_of_call(const FoldedCall& folded) {
  const calls::Call& call = folded.call;
  const Part& part = folded.part;
  Entry entry{.text = "- " + name_call(folded)};
  const auto keep = [&](Entry::Kind kind, std::string_view text) {
    entry.kind = kind;
    text::append(entry.text, ":\n", fenced(text));
    return entry;
  };
  if (is_refusal(folded)) {
    entry.text += part.is_error ? " → FAILED" : " → said";
    return keep(Entry::Kind::kDecision, folded.result);
  }
  const std::string_view output =
      folded.result.substr(0, text::find_appended_instructions(folded.result));
  const bool succeeded = part.type == Part::Type::kTool && !part.is_error;
  if (succeeded && call.action == Action::kDirective) {
    entry.text = "- " + part.tool;
    const std::string whole =
        tagged_arguments(part.arguments,
                         [&](std::string_view value) { return !text::contains(output, value); }) +
        std::string(output);
    if (!text::contains(text::lowercase(part.tool), "skill"))
      return keep(Entry::Kind::kDecision, whole);
    entry.key = entry.text = "- " + name_call(folded);
    return keep(Entry::Kind::kInForce, whole);
  }
  if (succeeded && call.action == Action::kTodo && call.open_items) {
    entry.key = "to-do list";
    return *call.open_items > 0 ? keep(Entry::Kind::kInForce, part.arguments) : entry;
  }
  if (succeeded && call.action == Action::kTaskItem) {
    add_task(entry, folded);
    return entry;
  }
  add_outcome(entry, folded, output);
  add_changes(entry, folded);
  const bool shows_instructions =
      succeeded &&
      std::ranges::any_of(call.reads, calls::is_instruction_file, &calls::FileRead::path);
  if (!shows_instructions && !folded.is_preserved) return entry;
  entry.key = text::concat(part.tool, part.arguments);
  return keep(Entry::Kind::kInForce, output);
}

}  // namespace ctxfold::compaction
