#include "history/residue/residue.h"

#include <algorithm>
#include <utility>

#include "fold/code/outline.h"
#include "fold/diff/patch.h"
#include "fold/log/line_kind.h"
#include "history/tuning.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

enum class TextShape { kOutput, kMarkdown, kMatches };

// From the outermost heading to the innermost.
constexpr int kCommit = -30;
constexpr int kSection = -20;  // and one deeper for each further "#"
constexpr int kFile = -10;
constexpr int kHunk = -5;
constexpr int kBlankDepth = 1 << 30;

// A path or a file's name, and nothing else.
bool is_bare_path(std::string_view line) {
  return line.find_first_of("./\\") != std::string_view::npos &&
         std::ranges::none_of(text::trim_right(line), text::is_space);
}

// "=== FAILURES ===", "____ test_load ____", "==> a.log <==", "--- FAIL: TestLoad".
bool is_banner(std::string_view line) {
  const bool is_ruled = line.size() > 3 && text::contains("=_-*", line.substr(0, 1)) &&
                        line[1] == line[0] && (line[2] == line[0] || line[2] == '>');
  return is_ruled && std::ranges::any_of(line, text::is_letter);
}

// A match whose file is named on a line above it.
bool lacks_its_file(std::string_view line) {
  return text::is_space(line[0]) || text::is_digit(line[0]) || line.starts_with("Line ") ||
         line == "--";
}

// The branches that `tree` draws count as indentation.
int indentation(std::string_view line) {
  int width = 0;
  for (const std::string_view rest = line; width < 1000; ++width) {
    if (text::consume(line, " ") || text::consume(line, "\t")) continue;
    const bool draws = line.starts_with("\xE2\x94") && line.size() >= 3;
    if (!draws && !(line.size() < rest.size() && text::consume(line, "\xC2\xA0"))) break;
    if (draws) line.remove_prefix(3);
  }
  return width;
}

// Says how deep each line stands. A line belongs under the nearest earlier one of a lower depth.
class DepthReader {
 public:
  explicit DepthReader(TextShape shape) : shape_(shape) {}

  int read(std::string_view line) {
    const bool opens_paragraph = std::exchange(after_blank_, text::is_blank(line));
    if (const std::optional<int> depth = read_diff(line)) return *depth;
    if (after_blank_) return kBlankDepth;
    if (shape_ == TextShape::kMatches)
      return lacks_its_file(line) ? 1 : is_banner(line) ? kSection : kFile;
    if (shape_ == TextShape::kMarkdown) {
      in_fence_ = in_fence_ != text::trim_left(line).starts_with("```");
      const size_t level = line.find_first_not_of('#');
      if (!in_fence_ && level > 0 && level <= 6 && level < line.size() && line[level] == ' ')
        return kSection + static_cast<int>(level);
    } else if (is_banner(line)) {
      return line[0] == '=' ? kSection : kSection + 1;
    } else if (line.ends_with(':') && !text::contains(line, " ")) {
      return kFile;
    }
    // A paragraph's first line may be a table's header, or say what the rest is.
    return 2 * indentation(line) + (opens_paragraph && !is_bare_path(line) ? 0 : 1);
  }

 private:
  std::optional<int> read_diff(std::string_view line) {
    if (fold::is_hunk_header(line)) {
      in_diff_ = true;
      return kHunk;
    }
    if (line.starts_with("diff ") && shape_ == TextShape::kOutput) {
      in_diff_ = true;
      return kFile;
    }
    if (line.starts_with("+++ ") && previous_opened_file_) {
      previous_opened_file_ = false;
      return kFile + 1;
    }
    previous_opened_file_ = line.starts_with("--- ");
    in_diff_ = in_diff_ && !line.empty() && !line.starts_with("commit ");
    if (in_diff_) return 1;
    return line.starts_with("commit ") ? std::optional(kCommit) : std::nullopt;
  }

  TextShape shape_;
  bool after_blank_ = true;
  bool in_fence_ = false;
  bool in_diff_ = false;
  bool previous_opened_file_ = false;
};

// The lines of a result, without their numbers.
using BareLines = std::vector<std::string_view>;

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

// A long passage ends at its next blank line, and a very long one anywhere.
bool is_full(const Passage& passage, const BareLines& lines, size_t long_passage) {
  const size_t length = passage.lines.size();
  return length >= kTuning.longest_passage ||
         (length >= long_passage && text::is_blank(lines[passage.lines.end - 1]));
}

void lay_out_source(Layout& layout, const BareLines& lines,
                    std::vector<fold::Declaration> declarations) {
  std::vector<Passage>& passages = layout.passages;
  std::vector<fold::Declaration> open;
  passages.push_back({{layout.body.begin, layout.body.begin}});
  auto next = declarations.begin();
  for (size_t line = layout.body.begin; line < layout.body.end; ++line) {
    while (!open.empty() && layout.body.begin + open.back().last_line < line) open.pop_back();
    if (!open.empty())
      layout.headings[line] = static_cast<uint32_t>(layout.body.begin + open.back().line);
    if (next != declarations.end() && layout.body.begin + next->line == line) {
      // The comment above a declaration goes with it.
      size_t start = line;
      while (start > passages.back().lines.begin + 1 &&
             text::trim_left(lines[start - 1]).find_first_of("/#@*") == 0)
        --start;
      passages.back().lines.end = start;
      passages.push_back({{start, line}, declared_name(lines[line])});
      open.push_back(*next++);
    } else if (is_full(passages.back(), lines, kTuning.long_function)) {
      passages.push_back({{line, line}, open.empty() ? "" : passages.back().declared_name});
    }
    passages.back().lines.end = line + 1;
  }
  // Where not all fit, the ones that cover most of the file say most about it.
  std::ranges::stable_sort(declarations, std::greater(),
                           [](const fold::Declaration& one) { return one.last_line - one.line; });
  for (const fold::Declaration& declaration : declarations)
    layout.outline.push_back(layout.body.begin + declaration.line);
}

void lay_out_text(Layout& layout, const BareLines& lines, TextShape shape) {
  DepthReader reader(shape);
  std::vector<int> depths;
  depths.reserve(lines.size());
  for (const std::string_view line : lines) depths.push_back(reader.read(line));
  // A search that shows the lines around its matches puts "--" between them.
  const bool lists_matches = shape == TextShape::kMatches && std::ranges::count(lines, "--") == 0;
  std::vector<size_t> above;
  std::vector<size_t> headings;
  for (size_t line = layout.body.begin; line < layout.body.end; ++line) {
    const int depth = depths[line];
    const bool is_heading = depth < 0 && shape != TextShape::kMatches;
    const bool opens =
        line == layout.body.begin || is_heading || lists_matches || lines[line - 1] == "--" ||
        (!layout.is_file && is_bare_path(lines[line])) ||
        is_full(layout.passages.back(), lines, layout.is_file ? kTuning.long_function : 1);
    if (opens && (depth != kBlankDepth || layout.passages.empty()))
      layout.passages.push_back({{line, line}});
    layout.passages.back().lines.end = line + 1;
    if (depth == kBlankDepth) continue;
    while (!above.empty() && depths[above.back()] >= depth) above.pop_back();
    if (!above.empty()) layout.headings[line] = static_cast<uint32_t>(above.back());
    above.push_back(line);
    if (is_heading && !lines[line].starts_with("@@") && !lines[line].starts_with("+++"))
      headings.push_back(line);
  }
  std::ranges::stable_sort(headings, {}, [&](size_t line) { return depths[line]; });
  layout.outline.insert(layout.outline.end(), headings.begin(), headings.end());
}

// A command's totals, and the first and last of its errors.
void find_verdicts(Layout& layout, const Result& result, const fold::Document& document) {
  constexpr size_t kLinesSearched = 400;
  constexpr size_t kLastLines = 12;
  constexpr size_t kMostErrors = 6;
  bool failed = result.failed();
  for (size_t line = document.size() - std::min(document.size(), kLastLines);
       line < document.size(); ++line) {
    const fold::LineTraits traits = fold::classify_line(document[line]);
    if (traits.kind == fold::LineKind::kTotal) layout.essentials.push_back({line, line + 1});
    failed = failed || traits.severity == fold::Severity::kError;
  }
  for (size_t i = 0; failed && i < std::min(document.size(), kLinesSearched) &&
                     layout.outline.size() < kMostErrors;
       ++i) {
    const size_t line = i % 2 == 0 ? i / 2 : document.size() - 1 - i / 2;
    if (fold::classify_line(document[line]).severity == fold::Severity::kError)
      layout.outline.push_back(line);
  }
  if (result.part.is_error && layout.outline.empty() && document.size() > 0)
    layout.outline.push_back(0);
  layout.reports_failure = failed;
}

}  // namespace

Layout find_layout(const Result& result, const fold::Document& document) {
  const calls::Call& call = result.call;
  const bool own_lines = document.text().data() == result.part.text.data();
  BareLines lines;
  for (size_t line = 0; line < document.size(); ++line) {
    const bool is_numbered = own_lines && result.listing.file_line(line) != 0 && !call.searches;
    lines.push_back(is_numbered ? result.listing.content(line) : document[line]);
  }

  Layout layout{.body = own_lines ? result.listing.body() : text::LineRange{0, document.size()},
                .headings = std::vector(document.size(), Layout::kNoHeading),
                .is_file = own_lines && !call.reads.empty() && !result.part.is_error};
  for (const calls::Remark& remark :
       own_lines ? result.remarks : calls::find_remarks(document.lines()))
    layout.essentials.push_back(remark.lines);
  if ((!layout.is_file || call.prints_more) && call.action != calls::Action::kSearch)
    find_verdicts(layout, result, document);

  std::vector<fold::Declaration> declarations;
  if (layout.is_file) {
    std::string source;
    for (size_t line = layout.body.begin; line < layout.body.end; ++line)
      text::append(source, lines[line], '\n');
    declarations = fold::outline(call.reads[0].path, source);
  }
  if (!declarations.empty()) {
    lay_out_source(layout, lines, std::move(declarations));
    return layout;
  }
  const bool is_markdown =
      layout.is_file ? call.reads[0].path.ends_with(".md") : call.action != calls::Action::kShell;
  lay_out_text(layout, lines,
               call.searches && !layout.is_file ? TextShape::kMatches
               : is_markdown                    ? TextShape::kMarkdown
                                                : TextShape::kOutput);
  return layout;
}

}  // namespace ctxfold::history
