#include "calls/remarks.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "text/sections.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::calls {
namespace {

using hosts::RemarkForm;
using RemarkKind = RemarkForm::Kind;

// Those that several hosts share, and those of agents that reach ctxfold through its API.
constexpr auto kSharedForms = std::to_array<RemarkForm>({
    {"<system-reminder>", RemarkKind::kNote, "</system-reminder>"},
    {"<warning>", RemarkKind::kNote, "</warning>"},
    {"<elided_chars>", RemarkKind::kCut, "</elided_chars>"},
    {"<response clipped>*", RemarkKind::kCut},
    {"[*truncated*]", RemarkKind::kCut},
    {"(*truncated*)", RemarkKind::kCut},
    {"...*truncated*...", RemarkKind::kCut},
    {"[showing *]", RemarkKind::kCut},
    {"(showing *)", RemarkKind::kCut},
    {"<returncode>*"},
    {"The last command *timed out*"},
});

constexpr size_t kLongestLine = 400;
constexpr size_t kMostLines = 40;
constexpr size_t kLongestClosing = 4'000;  // bytes

// A caller of the API may bring any host's results.
const std::vector<RemarkForm>& all_forms() {
  static const std::vector<RemarkForm> forms = [] {
    std::vector<RemarkForm> gathered(kSharedForms.begin(), kSharedForms.end());
    for (const hosts::Host* host : hosts::all())
      gathered.insert(gathered.end(), host->remarks.begin(), host->remarks.end());
    return gathered;
  }();
  return forms;
}

std::vector<Remark> find_forms(const text::Lines& lines, std::span<const RemarkForm> forms) {
  // Only a remark that says "…" may stand in the middle of a line. That is quick to rule out.
  const bool may_be_within = text::contains(lines.text(), "…");
  std::vector<Remark> remarks;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string_view line = text::trim_right(lines[at]);
    if (line.empty()) continue;
    const bool may_open =
        !text::is_space(line[0]) && !text::is_digit(line[0]) && line.size() <= kLongestLine;
    if (!may_open && !may_be_within) continue;
    const auto form = std::ranges::find_if(forms, [&](const RemarkForm& one) {
      if (one.line[0] == '*')
        return may_be_within && text::contains(line, one.line.substr(1, one.line.size() - 2));
      return may_open && text::to_lower(one.line[0]) == text::to_lower(line[0]) &&
             text::glob_matches(one.line, line);
    });
    if (form == forms.end()) continue;
    size_t end = at + 1;
    for (size_t last = end; !form->last_line.empty() && end == at + 1 &&
                            last < std::min(lines.size(), at + kMostLines);
         ++last) {
      if (lines[last].starts_with(form->last_line)) end = last + 1;
    }
    remarks.push_back(
        {{at, end}, form->kind == RemarkKind::kCut, form->kind == RemarkKind::kClosing});
    at = end - 1;
  }
  return remarks;
}

size_t offset_in(std::string_view text, std::string_view piece) {
  return static_cast<size_t>(piece.data() - text.data());
}

}  // namespace

std::vector<Remark> find_remarks(const text::Lines& lines) {
  return find_forms(lines, all_forms());
}

size_t find_closing(std::string_view result, const hosts::Host& host) {
  const text::Lines lines(text::last_bytes(text::trim_right(result), kLongestClosing));
  const std::vector<Remark> remarks = find_forms(lines, host.remarks);
  if (remarks.empty() || !remarks.back().closes || remarks.back().lines.end != lines.size())
    return result.size();
  const size_t start = offset_in(result, lines[remarks.back().lines.begin]);
  return result.substr(0, start).ends_with("\n\n") ? start - 2 : result.size();
}

size_t find_closing(std::string_view result, std::string_view whole, const hosts::Host& host) {
  constexpr size_t kEndingBytes = 200;
  if (result.starts_with(whole)) return text::trim_right(whole).size();
  const size_t end = text::find_appended_instructions(result);
  // Whichever part the host kept, it speaks after both that part and its note of the cut.
  const text::Lines lines(text::last_bytes(result.substr(0, end), kLongestClosing));
  const std::string_view ending = text::last_bytes(text::trim_right(whole), kEndingBytes);
  std::optional<size_t> start;
  if (const size_t found = result.rfind(ending); found != std::string_view::npos)
    start = found + ending.size();
  for (const Remark& remark : find_remarks(lines)) {
    const std::string_view last = lines[remark.lines.end - 1];
    if (remark.says_cut) start = std::max(start.value_or(0), offset_in(result, last) + last.size());
  }
  if (start && *start + kLongestClosing >= end) return *start;
  return find_closing(result.substr(0, end), host);
}

}  // namespace ctxfold::calls
