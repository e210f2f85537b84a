// Build, test, install and service logs.
#include <algorithm>
#include <vector>

#include "fold/document.h"
#include "fold/log/selection.h"
#include "fold/log/templates.h"
#include "fold/strategy.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// What a sample of lines says about a text: the first and last ones, and some between.
struct LogSurvey {
  size_t lines = 0;  // that were sampled and are not blank
  size_t machine_made = 0;
  size_t errors = 0;
  size_t verdicts = 0;  // totals and exit statuses
  size_t like_code = 0;
  size_t templates = 0;

  bool machine_made_reaches(size_t percent) const { return 100 * machine_made >= percent * lines; }
};

bool looks_like_code(std::string_view line) {
  return line.ends_with(';') || line.ends_with('{') || line == "}" || line.starts_with("//") ||
         line.starts_with("* ") || line.starts_with("#define") || line.starts_with("#if") ||
         line.starts_with("#include");
}

// The document must have lines.
LogSurvey survey_log(const Document& document) {
  constexpr size_t kLinesAtEachEnd = 12;
  constexpr size_t kLinesBetween = 72;
  const LogPrefix prefix(document);
  LogSurvey found;
  std::vector<uint64_t> keys;
  const size_t stride = (document.size() / kLinesBetween) | 1;
  for (size_t line = 0; line < document.size();) {
    std::string_view text = document[line].substr(prefix.length_in(document[line]));
    text.remove_prefix(prefix.task_in(text).size());
    if (const LineTraits traits = classify_line(text); traits.kind != LineKind::kBlank) {
      ++found.lines;
      found.machine_made += traits.machine_made || prefix.is_stamped(document[line]) ? 1 : 0;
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

using calls::Purpose;

class Log final : public Content {
 public:
  Log(const Document& document, const Request& request, bool is_data)
      : document_(document), request_(request), is_data_(is_data) {}

  std::optional<Draft> lossless() override { return state_repeats_once(document_, LinesOf::kLog); }
  bool round_trips(std::string_view view) override { return repeats_round_trip(document_, view); }

  std::optional<Draft> lossy() override { return fold_log(document_, request_); }
  bool is_data() const override { return is_data_; }
  // Which of its lines are noise is decided line by line.
  bool is_noise() const override { return true; }
  bool is_capped() const override { return request_.settings.max_log_lines.has_value(); }

 private:
  const Document& document_;
  const Request& request_;
  bool is_data_;
};

}  // namespace

std::unique_ptr<Content> recognise_log(const Document& document, const Request& request) {
  constexpr size_t kFewestLines = 4;
  constexpr size_t kFewestLinesOfUnknownForm = 150;
  const bool is_asked_for = request.asked_for_less || request.settings.max_log_lines;
  if (document.size() < kFewestLines || (request.purpose == Purpose::kAnswer && !is_asked_for))
    return nullptr;
  const LogSurvey found = survey_log(document);
  if (found.lines == 0) return nullptr;
  const bool sure = found.machine_made_reaches(60) ||
                    (request.purpose == Purpose::kLog &&
                     (found.machine_made_reaches(3) || 2 * found.templates <= found.lines));
  const bool reports = found.verdicts > 0 || (request.failed && found.errors > 0);
  const bool is_long = document.size() >= kFewestLinesOfUnknownForm;
  const auto log = [&] { return std::make_unique<Log>(document, request, sure); };
  if (sure || request.failed || request.purpose == Purpose::kRun ||
      request.purpose == Purpose::kLog)
    return log();
  if (3 * found.like_code >= found.lines) return nullptr;
  if (reports && found.machine_made_reaches(6)) return log();
  if (request.purpose == Purpose::kUnknownCommand && !is_asked_for && !request.is_cut())
    return nullptr;
  // A log of unknown form still repeats itself.
  const bool repetitive = 4 * found.templates <= found.lines && (is_long || found.templates <= 2);
  const bool is_cut_answer = request.is_cut() && request.purpose == Purpose::kUnknownCommand;
  return found.machine_made_reaches(35) || (repetitive && !is_cut_answer) ? log() : nullptr;
}

std::unique_ptr<Content> recognise_log_of_tasks(const Document& document, const Request& request) {
  return LogPrefix(document).has_tasks() ? recognise_log(document, request) : nullptr;
}

}  // namespace ctxfold::fold
