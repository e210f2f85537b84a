#include "fold/log/survey.h"

#include <algorithm>
#include <vector>

#include "fold/log/templates.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

bool looks_like_code(std::string_view line) {
  return line.ends_with(';') || line.ends_with('{') || line == "}" || line.starts_with("//") ||
         line.starts_with("* ") || line.starts_with("#define") || line.starts_with("#if") ||
         line.starts_with("#include");
}

}  // namespace

LogSurvey survey_log(const Document& document) {
  constexpr size_t kLinesAtEachEnd = 12;
  constexpr size_t kLinesBetween = 72;
  const LogPrefix prefix(document);
  LogSurvey found;
  std::vector<uint64_t> keys;
  const size_t stride = (document.size() / kLinesBetween) | 1;
  for (size_t line = 0; line < document.size();) {
    const size_t skip = prefix.length_in(document[line]);
    const std::string_view text = document[line].substr(skip);
    if (const LineTraits traits = classify_line(text); traits.kind != LineKind::kBlank) {
      ++found.lines;
      found.machine_made += traits.machine_made || skip > prefix.literal().size() ? 1 : 0;
      found.errors += traits.severity == Severity::kError ? 1 : 0;
      found.verdicts += traits.kind == LineKind::kTotal || traits.exit != ExitReport::kNone ? 1 : 0;
      found.like_code += !traits.machine_made && looks_like_code(text::trim(text)) ? 1 : 0;
      keys.push_back(template_key(text));
    }
    const size_t last_lines = document.size() - std::min(document.size(), kLinesAtEachEnd);
    line = line < kLinesAtEachEnd || line >= last_lines ? line + 1
                                                        : std::min(line + stride, last_lines);
  }
  std::ranges::sort(keys);
  found.templates = static_cast<size_t>(std::unique(keys.begin(), keys.end()) - keys.begin());
  return found;
}

}  // namespace ctxfold::fold
