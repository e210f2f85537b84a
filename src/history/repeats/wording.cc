#include "history/repeats/wording.h"

#include <algorithm>
#include <functional>

#include "calls/paths.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::history {
namespace {

constexpr size_t kShortQuotation = 24;
constexpr size_t kLongQuotation = 72;
constexpr std::ptrdiff_t kFewestLettersQuoted = 6;

// The start of a line, up to the end of the word in which `bytes` end.
std::string_view start_of(std::string_view line, size_t bytes) {
  while (bytes < std::min(line.size(), kLongQuotation) && text::is_word(line[bytes])) ++bytes;
  return text::first_bytes(line, bytes);
}

constexpr size_t kSubjectBytes = 40;
constexpr std::string_view kMarked = " marked ";
constexpr size_t kHashDigits = 6;

// A pointer is one line, and ends at its first bracket.
std::string one_line(std::string_view subject) {
  std::string line = text::abbreviate(text::trim(subject), kSubjectBytes);
  for (char& c : line) c = text::is_space(c) ? ' ' : c == '[' ? '(' : c == ']' ? ')' : c;
  return line;
}

// The one file that a call printed or wrote, if it names it.
std::string_view only_file(const calls::Call& call, bool written) {
  const auto only = [](const auto& files) {
    return files.size() == 1 && files[0].is_named ? std::string_view(files[0].path) : "";
  };
  return written ? only(call.changes) : call.prints_more ? "" : only(call.reads);
}

// "output of `make test`", "grep result for TODO".
std::string name_output(const Result& result) {
  const calls::Call& call = result.call;
  if (call.action == calls::Action::kShell) {
    std::string_view command = call.command;
    if (command.starts_with("cd ") && text::contains(command, "&&"))
      command.remove_prefix(command.find("&&") + 2);
    return text::concat("output of `", one_line(command), '`');
  }
  const std::string_view subject =
      call.action == calls::Action::kEdit ? calls::file_name(call.subject) : call.subject;
  const bool named = !subject.empty() && call.action != calls::Action::kRetrieval;
  return text::concat(one_line(result.part.tool), " result", named ? " for " : "",
                      named ? one_line(subject) : "");
}

// An agent in a container names one file both by a relative path and by one outside the project.
bool may_be_same_file(std::string_view a, std::string_view b) {
  return calls::has_tail(a, b) || calls::has_tail(b, a);
}

// A path outside the project is cut to as many folders as set it apart from `others`.
std::string shown_path(std::string_view path, const std::vector<std::string_view>& others) {
  const bool is_outside = path.starts_with('/') || text::contains(path, ":/");
  size_t folders = 0;
  for (size_t slash = path.size(); is_outside && slash-- > 1;) {
    if (path[slash] != '/' || folders++ == 0) continue;
    const std::string_view tail = path.substr(slash + 1);
    if (std::ranges::none_of(
            others, [&](std::string_view other) { return calls::has_tail(other, tail); })) {
      path = tail;
      break;
    }
  }
  std::string shown(path);
  std::ranges::replace_if(shown, text::is_space, ' ');
  return shown;
}

}  // namespace

void TargetNames::catch_up() {
  for (; results_seen_ < transcript_.results().size(); ++results_seen_) {
    const Result& result = transcript_.results()[results_seen_];
    const auto add = [&](Uses& uses, std::string_view path) {
      uses[std::string(calls::file_name(path))].push_back(
          {&result, calls::relative_path(path, transcript_.directory())});
    };
    for (const calls::FileRead& read : result.call.reads) add(outputs_, read.path);
    for (const calls::FileChange& change : result.call.changes) add(inputs_, change.path);
    if (!result.call.changes.empty() || !result.written.empty()) inputs_[""].push_back({&result});
    outputs_[name_output(result)].push_back({&result});
  }
}

TargetName TargetNames::name(const Result& from, const Pointer& pointer) {
  catch_up();
  const Result& target = transcript_.results()[pointer.target];
  if (target.index == from.index) {
    return pointer.to_input ? TargetName{"what this call wrote", "that text", {&target}}
                            : TargetName{"this output above", "this output above", {&target}};
  }
  const std::string_view path =
      calls::relative_path(only_file(target.call, pointer.to_input), transcript_.directory());
  const std::string key =
      path.empty() && !pointer.to_input ? name_output(target) : std::string(calls::file_name(path));

  TargetName name;
  std::vector<std::string_view> other_paths;
  for (const Use& use : (pointer.to_input ? inputs_ : outputs_)[key]) {
    if (use.result->index >= from.index + (pointer.to_input ? 1 : 0)) break;
    if (!path.empty() && !may_be_same_file(path, use.path)) {
      other_paths.push_back(use.path);
    } else if (name.meanings.empty() || name.meanings.back() != use.result) {
      name.meanings.push_back(use.result);
    }
  }
  const bool is_only = name.meanings.size() == 1;
  const bool is_last = !is_only && name.meanings.back() == &target;
  const bool is_first = !is_only && name.meanings.front() == &target;
  const bool by_marker = !pointer.to_input && !target.hash().empty();
  const std::string shown = shown_path(path, other_paths);
  if (pointer.to_input) {
    name.full = text::concat("what you ",
                             is_last    ? "last "
                             : is_first ? "first "
                                        : "",
                             "wrote", path.empty() ? "" : " to ", shown);
    name.again = "that text";
  } else {
    const std::string noun = path.empty() ? key : "read of " + shown;
    name.full = is_only     ? "the " + noun
                : is_last   ? "the previous " + noun
                : is_first  ? "the first " + noun
                : by_marker ? text::concat("an earlier ", noun, kMarked,
                                           target.hash().substr(0, kHashDigits))
                            : "an earlier " + noun;
    name.again = path.empty() ? "that output" : "that read";
  }
  if (is_last || is_first || by_marker) name.meanings = {&target};
  return name;
}

bool may_hold_pointers(std::string_view view) {
  return text::contains_any(view, {"same as ", "this call's "});
}

bool targets_keep_their_markers(const Transcript& transcript, const View& view) {
  const text::Lines lines(view.text);
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    const size_t at = line.starts_with("[… ") ? line.rfind(kMarked) : std::string_view::npos;
    if (at == std::string_view::npos || line.size() != at + kMarked.size() + kHashDigits + 1)
      continue;
    const auto has_it = [&](const Pointer& pointer) {
      return transcript.results()[pointer.target].hash().starts_with(
          line.substr(at + kMarked.size(), kHashDigits));
    };
    if (std::ranges::none_of(view.pointers, has_it)) return false;
  }
  return true;
}

PointerNotes::PointerNotes(const Result& result, TargetNames& names)
    : result_(result), names_(names), bytes_to_search_((1 << 22) + 64 * result.part.text.size()) {}

bool PointerNotes::spend(size_t bytes) {
  bytes_to_search_ -= std::min(bytes_to_search_, bytes);
  return bytes_to_search_ > 0;
}

bool PointerNotes::is_unique(std::string_view quotation, const Pointer& pointer) {
  const std::boyer_moore_horspool_searcher searcher(quotation.begin(), quotation.end());
  size_t copies = 0;
  const auto count_in = [&](std::string_view text) {
    if (!spend(text.size() + 1)) copies = 2;
    for (auto at = text.begin();
         copies < 2 && (at = std::search(at, text.end(), searcher)) != text.end(); ++at)
      ++copies;
  };
  for (const Result* meaning : name_.meanings) {
    if (pointer.to_input) {
      for (const std::string& text : meaning->call.written) count_in(text);
    } else if (meaning == &result_) {
      const text::Lines& lines = result_.listing.document().lines();
      size_t begin = 0;
      for (const text::LineRange gap : hidden_)
        count_in(lines.slice({std::exchange(begin, gap.end), gap.begin}));
      count_in(lines.slice({begin, pointer.lines.begin}));
    } else {
      count_in(meaning->part.text);
    }
    if (copies > 1) break;
  }
  return copies == 1;
}

// The start of a line, in quotes, if no other text that the name could mean has those words.
std::optional<std::string> PointerNotes::quote(std::string_view line, const Pointer& pointer) {
  for (const size_t bytes : {kShortQuotation, 2 * kShortQuotation, kLongQuotation}) {
    const std::string_view quotation = start_of(line, bytes);
    const bool is_cut = quotation.size() < line.size();
    if (std::ranges::count_if(quotation, text::is_word) >= kFewestLettersQuoted &&
        !text::contains(quotation, "\r") && is_unique(quotation, pointer))
      return text::concat('"', quotation, is_cut ? "…" : "", '"');
    if (!is_cut) break;
  }
  return std::nullopt;
}

// Line numbers where the target shows them, or else the words that only the first and the last
// line have. Nobody should have to count lines.
std::optional<std::string> PointerNotes::locate(SpanIndex::Span& span) {
  const Listing& target = *span.target;
  Pointer& pointer = span.pointer;
  const size_t count = pointer.lines.size();
  const bool is_one_text =
      name_.meanings.size() == 1 && (!pointer.to_input || name_.meanings[0]->written.size() == 1);
  if (const size_t first = target.known_number(pointer.target_begin);
      is_one_text && target.is_one_run() && first != 0) {
    const bool same_numbers =
        result_.listing.is_one_run() && result_.listing.known_number(pointer.lines.begin) == first;
    return same_numbers ? "in " : text::concat("lines ", first, '-', first + count - 1, " in ");
  }
  if (is_one_text && count == target.size()) return "";

  text::LineRange there = pointer.target_lines();
  const auto quote_line = [&](size_t line) {
    return quote(text::trim(target.exact(line)), pointer);
  };
  std::optional<std::string> from, to;
  if (is_one_text && there.begin == 0) from = "the start";
  if (is_one_text && there.end == target.size()) to = "the end";
  while (!from && there.size() > 1 && spend(1)) {
    from = quote_line(there.begin);
    there.begin += from ? 0 : 1;
  }
  while (!to && there.size() > 1 && spend(1)) {
    to = quote_line(there.end - 1);
    there.end -= to ? 0 : 1;
  }
  if (!from || !to) return std::nullopt;
  pointer.lines.begin += there.begin - pointer.target_begin;
  pointer.lines.end = pointer.lines.begin + there.size();
  pointer.target_begin = there.begin;
  return text::concat("the lines from ", *from, " to ", *to, " in ");
}

std::optional<std::string> PointerNotes::describe(SpanIndex::Span& span) {
  const Target target = std::pair(span.pointer.target, span.pointer.to_input);
  if (std::exchange(described_, target) != target) name_ = names_.name(result_, span.pointer);
  const std::optional<std::string> place = locate(span);
  if (!place) return std::nullopt;

  const Listing& listing = result_.listing;
  const size_t line = span.pointer.lines.begin;
  std::string note;
  if (const size_t first = listing.known_number(line);
      first != 0 && first != listing.document().number(line))
    text::append(note, "numbered from ", first, ", ");
  text::append(note, "same as ", *place, accepted_ == target ? name_.again : name_.full);
  return note;
}

}  // namespace ctxfold::history
