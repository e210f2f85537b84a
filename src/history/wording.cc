#include "history/wording.h"

#include "calls/paths.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::history {
namespace {

constexpr size_t kSubjectBytes = 40;

// A marker is one line, and ends at its first bracket.
std::string one_line(std::string_view subject) {
  std::string line = text::abbreviate(text::trim(subject), kSubjectBytes);
  for (char& c : line) c = text::is_space(c) ? ' ' : c == '[' ? '(' : c == ']' ? ')' : c;
  return line;
}

}  // namespace

std::string name_result(const Result& result) {
  const calls::Call& call = result.call;
  if (call.reads.size() == 1 && !call.prints_more)
    return "the read of " + one_line(calls::file_name(call.reads[0].path));
  if (call.action == calls::Action::kShell) {
    std::string_view command = call.command;
    if (command.starts_with("cd ") && text::contains(command, "&&"))
      command.remove_prefix(command.find("&&") + 2);
    return text::concat("the output of `", one_line(command), '`');
  }
  const std::string_view subject =
      call.action == calls::Action::kEdit ? calls::file_name(call.subject) : call.subject;
  const bool named = !subject.empty() && call.action != calls::Action::kRetrieval;
  return text::concat("the ", one_line(result.part.tool), " result", named ? " for " : "",
                      named ? one_line(subject) : "");
}

std::string name_input(const Result& result) {
  const auto& changes = result.call.changes;
  const std::string_view verb =
      result.call.action == calls::Action::kShell ? "write" : std::string_view(result.part.tool);
  return text::concat(
      "your ", one_line(verb),
      changes.size() == 1 ? " of " + one_line(calls::file_name(changes[0].path)) : " call");
}

std::string finish_view(const Result& result, std::string body, std::string_view summary,
                        std::string_view hash, fold::MarkerStyle style) {
  const std::string_view instructions =
      std::string_view(result.part.text).substr(result.listing.document().text().size());
  text::append(body, fold::write_marker(summary, hash, style), instructions.empty() ? "" : "\n\n",
               instructions);
  return body;
}

}  // namespace ctxfold::history
