#include "calls/call.h"

#include <algorithm>

#include "calls/paths.h"
#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::calls {
namespace {

// Source code in any language indents or numbers many of its lines, or ends them in punctuation.
bool may_be_source(std::string_view output) {
  constexpr size_t kBytesJudged = 8192;
  const text::Lines lines(output.substr(0, kBytesJudged));
  size_t like_code = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = text::trim_right(lines[i]);
    if (!line.empty() && (text::is_space(line[0]) || text::is_digit(line[0]) ||
                          text::contains(";{})", line.substr(line.size() - 1))))
      ++like_code;
  }
  return like_code > 0 && 5 * like_code >= lines.size() &&
         !text::trim_left(output).starts_with('<');
}

}  // namespace

Protection protection_of(const Call& call, std::string_view output) {
  if (call.is_listed && call.action != Action::kShell) return Protection::kNone;
  if (call.action != Action::kShell && call.reads.empty()) {
    const bool exact = call.action != Action::kOther || may_be_source(output) ||
                       std::ranges::any_of(call.paths, is_source_file);
    return exact ? Protection::kUnlessData : Protection::kNone;
  }
  const auto all = [&](bool (*is)(std::string_view)) {
    return std::ranges::all_of(call.reads, is, &FileRead::path);
  };
  if (all(is_lockfile)) return Protection::kNone;
  if (all(is_data_file)) return call.prints_more ? Protection::kNone : Protection::kUnlessData;
  // Beside other output or other files, a verdict of "data" may not be about this file.
  const bool alone = !call.prints_more && call.reads.size() == 1 && call.reads[0].is_named;
  const std::string& path = call.reads[0].path;
  const bool may_be_data = alone && !is_source_file(path) && !is_instruction_file(path);
  return may_be_data ? Protection::kUnlessData : Protection::kAlways;
}

bool may_show_file(const Call& call, std::string_view output) {
  return !call.reads.empty() || protection_of(call, output) != Protection::kNone;
}

bool runs_retrieval(const Call& call) { return text::contains(call.command, "ctxfold retrieve "); }

}  // namespace ctxfold::calls
