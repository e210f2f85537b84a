#include "calls/remarks.h"

#include <algorithm>
#include <array>

#include "text/glob.h"
#include "text/strings.h"

namespace ctxfold::calls {
namespace {

struct Form {
  std::string_view line;  // "*" stands for any text, and case is ignored
  bool says_cut = false;
  std::string_view last_line;  // of a remark that takes several lines
};

constexpr auto kForms = std::to_array<Form>({
    {"<shell_metadata>", false, "</shell_metadata>"},
    {"<bash_metadata>", false, "</bash_metadata>"},
    {"<system-reminder>", false, "</system-reminder>"},
    {"<warning>", false, "</warning>"},
    {"<elided_chars>", true, "</elided_chars>"},
    {"<persisted-output>", true},
    {"<response clipped>*", true},
    {"[*truncated*]", true},
    {"(*truncated*)", true},
    {"...*truncated*...", true},
    {"Warning: truncated output*", true},
    {"[showing *]", true},
    {"(showing *)", true},
    {"(output capped *)", true},
    {"(omitted *)", true},
    {"Full output saved to*", true},
    {"Output too large*", true},
    {"[exit code: *]"},
    {"<returncode>*"},
    {"Exit code *"},
    {"Exited with code *"},
    {"Process exited with code *"},
    {"Command exited with code *"},
    {"Process running with session *"},
    {"Command running in background*"},
    {"[still running *"},
    {"Command timed out*"},
    {"The last command *timed out*"},
    {"[*timed out*]"},
    {"Command aborted*"},
    {"[killed *]"},
});

constexpr size_t kLongestLine = 400;
constexpr size_t kMostLines = 40;

}  // namespace

std::vector<Remark> find_remarks(const text::Lines& lines) {
  constexpr Form kCutWithinALine{.says_cut = true};
  constexpr std::string_view kCodexCut = " truncated…";         // stands in the middle of a line
  const bool may_be_codex = text::contains(lines.text(), "…");  // far quicker to rule out
  std::vector<Remark> remarks;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string_view line = text::trim_right(lines[at]);
    if (line.empty()) continue;
    const auto fits = [&](const Form& form) {
      return text::to_lower(form.line[0]) == text::to_lower(line[0]) &&
             text::glob_matches(form.line, line);
    };
    const bool may_open =
        !text::is_space(line[0]) && !text::is_digit(line[0]) && line.size() <= kLongestLine;
    const Form* form = may_open ? std::ranges::find_if(kForms, fits) : kForms.end();
    if (form == kForms.end()) {
      if (!may_be_codex || !text::contains(line, kCodexCut)) continue;
      form = &kCutWithinALine;
    }
    size_t end = at + 1;
    for (size_t last = end; !form->last_line.empty() && end == at + 1 &&
                            last < std::min(lines.size(), at + kMostLines);
         ++last) {
      if (lines[last].starts_with(form->last_line)) end = last + 1;
    }
    remarks.push_back({{at, end}, form->says_cut});
    at = end - 1;
  }
  return remarks;
}

}  // namespace ctxfold::calls
