#include "history/landmarks.h"

#include <algorithm>

#include "fold/code/outline.h"
#include "fold/log/line_kind.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

std::vector<size_t> declarations(const Result& result) {
  const Listing& listing = result.listing;
  std::string source;
  for (size_t line = listing.body().begin; line < listing.body().end; ++line)
    text::append(source, listing.content(line), '\n');
  std::vector<fold::Declaration> found = fold::outline(result.call.reads[0].path, source);
  // Where not all fit, the ones that cover most of the file say most about it.
  std::ranges::stable_sort(found, std::greater(),
                           [](const fold::Declaration& one) { return one.last_line - one.line; });
  std::vector<size_t> lines;
  lines.reserve(found.size());
  for (const fold::Declaration& declaration : found)
    lines.push_back(listing.body().begin + declaration.line);
  return lines;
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

std::vector<size_t> find_landmarks(const Result& result, const fold::Document& document) {
  const Call& call = result.call;
  const bool own_lines = document.size() == result.listing.size() && !result.has_marker;
  const bool is_file = !call.reads.empty() && !call.prints_more && !result.failed();
  std::vector<size_t> lines = !is_file    ? verdicts(result, document)
                              : own_lines ? declarations(result)
                                          : std::vector<size_t>();
  const bool has_headings = !is_file || call.reads[0].path.ends_with(".md");
  for (size_t line = 0; has_headings && line < document.size(); ++line) {
    const std::string_view text = own_lines ? result.listing.content(line) : document[line];
    const bool is_heading = text.starts_with("# ") || text.starts_with("## ");
    if (text.starts_with("diff --git ") || (is_heading && call.action != Action::kShell))
      lines.push_back(line);
  }
  return lines;
}

}  // namespace ctxfold::history
