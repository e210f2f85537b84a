#include "history/residue/layout.h"

#include <algorithm>

#include "fold/code/outline.h"
#include "fold/log/line_kind.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

constexpr size_t kLongRegion = 30;

// The word before the parameters, or else the one after the keywords.
std::string_view declared_name(std::string_view line) {
  std::string_view last;
  for (size_t at = 0; at < line.size() && !text::contains("{=:<", line.substr(at, 1)); ++at) {
    if (!text::is_word(line[at])) continue;
    const size_t begin = at;
    while (at < line.size() && text::is_word(line[at])) ++at;
    const std::string_view word = line.substr(begin, at - begin);
    if (at < line.size() && line[at] == '(') return word;
    if (!text::is_one_of(word, "struct interface")) last = word;
    --at;
  }
  return last;
}

std::vector<Region> find_regions(const Listing& listing,
                                 const std::vector<fold::Declaration>& declarations) {
  const text::LineRange body = listing.body();
  std::vector<Region> regions{{{body.begin, body.begin}}};
  auto next = declarations.begin();
  for (size_t line = body.begin; line < body.end; ++line) {
    const size_t length = regions.back().lines.size();
    if (next != declarations.end() && body.begin + next->line == line) {
      // The comment above a declaration goes with it.
      size_t start = line;
      while (start > regions.back().lines.begin + 1 &&
             text::trim_left(listing.content(start - 1)).find_first_of("/#@*") == 0)
        --start;
      regions.back().lines.end = start;
      regions.push_back({{start, line}, declared_name(listing.content(line))});
      ++next;
    } else if (length >= 2 * kLongRegion ||
               (length >= kLongRegion && text::is_blank(listing.content(line)))) {
      regions.push_back({{line, line}, regions.back().declared_name});
    }
    regions.back().lines.end = line + 1;
  }
  return regions;
}

Layout layout_of_file(const Listing& listing, std::string_view path) {
  std::string source;
  for (size_t line = listing.body().begin; line < listing.body().end; ++line)
    text::append(source, listing.content(line), '\n');
  std::vector<fold::Declaration> found = fold::outline(path, source);
  Layout layout{.regions = find_regions(listing, found)};
  // Where not all fit, the ones that cover most of the file say most about it.
  std::ranges::stable_sort(found, std::greater(),
                           [](const fold::Declaration& one) { return one.last_line - one.line; });
  for (const fold::Declaration& declaration : found)
    layout.landmarks.push_back(listing.body().begin + declaration.line);
  return layout;
}

std::vector<size_t> verdicts(const Result& result, const fold::Document& document) {
  constexpr size_t kLinesSearched = 400;
  constexpr size_t kLastLines = 8;
  constexpr size_t kMostErrors = 6;
  std::vector<size_t> lines;
  bool failed = result.failed();
  for (size_t line = document.size();
       line-- > document.size() - std::min(document.size(), kLastLines);) {
    const fold::LineTraits traits = fold::classify_line(document[line]);
    if (traits.kind == fold::LineKind::kTotal) lines.push_back(line);
    failed = failed || traits.severity == fold::Severity::kError;
  }
  const size_t most = lines.size() + kMostErrors;
  for (size_t i = 0; failed && i < std::min(document.size(), kLinesSearched) && lines.size() < most;
       ++i) {
    const size_t line = i % 2 == 0 ? i / 2 : document.size() - 1 - i / 2;
    if (fold::classify_line(document[line]).severity == fold::Severity::kError)
      lines.push_back(line);
  }
  if (result.part.is_error && lines.empty() && document.size() > 0) lines.push_back(0);
  return lines;
}

}  // namespace

Layout find_layout(const Result& result, const fold::Document& document) {
  const calls::Call& call = result.call;
  const bool own_lines = document.size() == result.listing.size() && !result.arrived_folded();
  const bool is_file = own_lines && !call.reads.empty() && !result.part.is_error;
  Layout layout = is_file ? layout_of_file(result.listing, call.reads[0].path) : Layout();
  if (!is_file || call.prints_more) {
    const std::vector<size_t> lines = verdicts(result, document);
    layout.landmarks.insert(layout.landmarks.begin(), lines.begin(), lines.end());
  }
  const bool has_headings =
      is_file ? call.reads[0].path.ends_with(".md") : call.action != calls::Action::kShell;
  for (size_t line = 0; line < document.size(); ++line) {
    const std::string_view text = own_lines ? result.listing.content(line) : document[line];
    if (text.starts_with("diff --git ") ||
        (has_headings && (text.starts_with("# ") || text.starts_with("## ")))) {
      layout.landmarks.push_back(line);
    }
  }
  return layout;
}

}  // namespace ctxfold::history
