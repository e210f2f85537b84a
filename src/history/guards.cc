#include "history/guards.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "calls/call.h"
#include "calls/paths.h"
#include "calls/shell.h"
#include "history/view_writer.h"
#include "text/json.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::history {
namespace {

// A formatter or the user changes a file with no call that shows it, but a later read does.
bool shows_other_text(const Result& earlier, const Result& later) {
  const Listing& was = earlier.listing;
  const Listing& is = later.listing;
  if (!was.is_one_run() || !is.is_one_run() || earlier.call.reads.size() != 1 ||
      later.call.reads.size() != 1 || !later.call.reads[0].is_named ||
      earlier.call.reads[0].path != later.call.reads[0].path)
    return false;
  for (size_t line = is.body().begin; line < is.body().end; ++line) {
    const int64_t there = static_cast<int64_t>(is.file_line(line)) - was.first_number();
    if (there >= static_cast<int64_t>(was.body().begin) &&
        there < static_cast<int64_t>(was.body().end) &&
        text::trim_right(was.content(static_cast<size_t>(there))) !=
            text::trim_right(is.content(line)))
      return true;
  }
  return false;
}

// A line that holds a gap or a marker, without the indentation, number or comment around it. Empty
// for any other line.
std::string_view mark_in(std::string_view line) {
  const size_t start = std::min(line.find("[… "), line.find("[ctxfold"));
  const size_t end = line.rfind(']');
  if (start == std::string_view::npos || end == std::string_view::npos || end < start) return {};
  const bool stands_alone = std::ranges::none_of(line.substr(0, start), text::is_letter) &&
                            std::ranges::none_of(line.substr(end), text::is_word) &&
                            line.substr(0, start).find_first_of("\"'`") == std::string_view::npos;
  return stands_alone ? line.substr(start, end + 1 - start) : text::trim(line);
}

template <typename Visit>
void for_each_mark(std::string_view text, const Visit& visit) {
  if (!has_mark(text)) return;
  const text::Lines lines(text);
  for (size_t line = 0; line < lines.size(); ++line) {
    if (const std::string_view mark = mark_in(lines[line]); !mark.empty()) visit(mark);
  }
}

// A script wraps a line in quotes and escapes of its own, so each stretch that could be a gap or a
// marker gets a line to itself.
void add_bracketed(std::string_view script, std::string& lines) {
  constexpr size_t kLongestMark = 400;
  constexpr size_t kMostBytes = size_t{1} << 20;
  for (const std::string_view opening : {"[… ", "[ctxfold"}) {
    for (size_t at = script.find(opening);
         at != std::string_view::npos && lines.size() < kMostBytes;
         at = script.find(opening, at + 1)) {
      const std::string_view rest = script.substr(at, kLongestMark);
      for (size_t end = rest.find(']'); end < rest.find('\n'); end = rest.find(']', end + 1))
        text::append(lines, rest.substr(0, end + 1), '\n');
    }
  }
}

// Any program, and any tool that is not listed, may write what it is given.
std::vector<std::string> text_to_write(const calls::Call& call, std::string_view arguments) {
  std::vector<std::string> texts = call.written;
  const bool only_looks = call.changes.empty() && (call.searches || call.runs_git);
  if (call.action == calls::Action::kShell && !only_looks) {
    std::string& lines = texts.emplace_back();
    for (const calls::SimpleCommand& command : calls::parse_shell(call.command)) {
      add_bracketed(command.here_document, lines);
      for (const std::string& word : command.words) add_bracketed(word, lines);
    }
  } else if (call.action == calls::Action::kOther && !call.is_listed) {
    texts.push_back(calls::all_strings(text::parse_or_null(arguments)));
  }
  return texts;
}

bool reads_any_of(const Result& result, const std::vector<calls::FileChange>& files) {
  return std::ranges::any_of(result.call.reads, [&](const calls::FileRead& read) {
    return std::ranges::count(files, read.path, &calls::FileChange::path) > 0;
  });
}

}  // namespace

std::string note_on_retrieval(const Transcript& transcript, const Liveness& liveness,
                              std::string_view hash) {
  const auto& results = transcript.results();
  const auto latest = std::ranges::find(results.rbegin(), results.rend(), hash, &Result::hash);
  if (hash.empty() || latest == results.rend() || latest->call.reads.empty()) return {};
  const Liveness::Activity activity = liveness.activity_of(*latest);
  const bool changed = (activity.edited && activity.last_editor > latest->index) ||
                       std::any_of(results.rbegin(), latest, [&](const Result& later) {
                         return shows_other_text(*latest, later);
                       });
  if (!changed) return {};
  const std::vector<calls::FileRead>& reads = latest->call.reads;
  return text::concat("[Out of date: ",
                      reads.size() == 1
                          ? calls::relative_path(reads[0].path, transcript.directory())
                          : "a file shown here",
                      " has changed since this read. Read the file for its present text.]\n");
}

std::string refusal_of(const Transcript& transcript, std::string_view tool,
                       std::string_view arguments, const FileCheck& file_holds) {
  const calls::Call call = calls::describe_call(tool, arguments, transcript.directory());
  const std::vector<std::string> texts = text_to_write(call, arguments);
  std::unordered_set<std::string_view> suspects;
  for (const std::string& written : texts)
    for_each_mark(written, [&](std::string_view mark) { suspects.insert(mark); });
  if (suspects.empty()) return {};

  // Several views may have the same gap. A read of the file being written is the one that is meant.
  std::unordered_map<std::string_view, const Result*> sources;
  std::unordered_set<std::string_view> in_the_file;
  for (const Result& result : transcript.results()) {
    const bool is_ours = result.arrived_folded() || result.call.action == calls::Action::kRetrieval;
    const bool is_same_file = reads_any_of(result, call.changes);
    std::unordered_set<std::string_view> in_output;
    if (!is_ours)
      for_each_mark(result.part.text, [&](std::string_view mark) { in_output.insert(mark); });
    if (is_same_file) in_the_file.insert(in_output.begin(), in_output.end());
    for_each_mark(result.sent(), [&](std::string_view mark) {
      if (!suspects.contains(mark) || in_output.contains(mark)) return;
      const Result*& source = sources[mark];
      if (source == nullptr || is_same_file || !reads_any_of(*source, call.changes))
        source = &result;
    });
  }

  std::string refusal;
  for (const std::string& written : texts) {
    for_each_mark(written, [&](std::string_view mark) {
      const auto source = sources.extract(mark);
      const auto holds = [&](const calls::FileChange& file) { return file_holds(file.path, mark); };
      if (!refusal.empty() || source.empty() || in_the_file.contains(mark) ||
          std::ranges::any_of(call.changes, holds))
        return;
      const std::string& hash = source.mapped()->hash();
      refusal =
          text::concat("Nothing was written: the new text holds \"", text::abbreviate(mark, 120),
                       "\", which is ctxfold's note in a tool result and not a line of the file. "
                       "Leave it out, and get any lines that it stands for by reading the file",
                       hash.empty() ? "" : " or with headroom_retrieve, hash ", hash, '.');
    });
  }
  return refusal;
}

}  // namespace ctxfold::history
