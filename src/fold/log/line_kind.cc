#include "fold/log/line_kind.h"

#include <algorithm>

#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

using text::contains, text::contains_any, text::leading_word, text::starts_with_any;

constexpr size_t kBytesJudged = 600;

enum class LabelWord { kLevel, kMonth };

bool means(std::string_view word, LabelWord meaning) {
  static const text::WordTable<LabelWord> table{
      {LabelWord::kLevel, "trace debug info notice warn warning error fatal severe critical"},
      {LabelWord::kMonth, "jan feb mar apr may jun jul aug sep oct nov dec"}};
  return table.means(word, meaning);
}

bool has_clock_time(std::string_view text) {
  for (size_t at = text.find(':', 2); at != std::string_view::npos && at + 5 < text.size();
       at = text.find(':', at + 1)) {
    const auto digits = [&](size_t first) {
      return text::is_digit(text[first]) && text::is_digit(text[first + 1]);
    };
    if (digits(at - 2) && digits(at + 1) && text[at + 3] == ':' && digits(at + 4)) return true;
  }
  return false;
}

// The length of a leading timestamp, "[label]", "#12" step or level, or 0.
size_t label_length(std::string_view line) {
  constexpr size_t kLongestLabel = 48;
  if (line.empty()) return 0;
  const std::string_view field = line.substr(0, std::min(line.find(' '), kLongestLabel));
  if (line[0] == '[') {
    const size_t close = line.substr(0, kLongestLabel).find(']');
    if (close == std::string_view::npos || line[1] == ' ' || is_progress(line) ||
        line.starts_with("[exit "))
      return 0;
    return line.substr(close + 1).empty() || line[close + 1] == ' ' ? close + 1 : 0;
  }
  if (line[0] == '#')
    return is_frame(line) || field.size() < 2 || !text::is_digit(field[1]) ? 0 : field.size();
  if (text::is_digit(line[0])) {
    const auto separates = [](char c) { return c == '-' || c == '/' || c == ':' || c == '.'; };
    const bool stamp = std::ranges::all_of(field, [&](char c) {
      return text::is_digit(c) || separates(c) || c == ',' || c == '+' || c == 'T' || c == 'Z';
    });
    return stamp && field.size() > 4 && std::ranges::any_of(field, separates) ? field.size() : 0;
  }
  return text::is_upper(field.empty() ? ' ' : field.back()) && means(field, LabelWord::kLevel)
             ? field.size()
             : 0;
}

// Some tools that fetch logs spell the escape character out, as in "^[[31m".
std::string without_spelled_colours(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    if (text::consume(line, "^[[")) {
      line.remove_prefix(std::min(line.find_first_not_of("0123456789;"), line.size()));
      line.remove_prefix(line.empty() ? 0 : 1);
    } else {
      plain += line[0];
      line.remove_prefix(1);
    }
  }
  return plain;
}

bool has_log_preamble(std::string_view line) {
  constexpr size_t kPreambleBytes = 64;
  if (line.empty() || text::is_space(line[0])) return false;
  const std::string_view start = line.substr(0, kPreambleBytes);
  const bool opens_like_record =
      text::is_digit(line[0]) || line[0] == '[' || line.starts_with("time=") ||
      (line.size() > 1 && text::is_upper(line[0]) && text::is_digit(line[1])) ||
      means(leading_word(line), LabelWord::kMonth);
  if (opens_like_record && has_clock_time(start)) return true;
  if (starts_with_any(line, {"##[", "+ ", "++ ", "npm ", "make[", "make: "}) ||
      (contains(line, "vel") && contains_any(line, {"level=", "{\"level\":"})))
    return true;
  for (std::string_view rest = start.substr(0, kPreambleBytes / 2); !rest.empty();) {
    const std::string_view field = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
    const std::string_view word = leading_word(field.substr(field.starts_with('[') ? 1 : 0));
    if (!means(word, LabelWord::kLevel)) continue;
    const bool first = field.data() == line.data();
    if (field.starts_with('[') || (text::is_upper(word.back()) && (first || opens_like_record)))
      return true;
  }
  return false;
}

// Whether the line gives a process's exit status, as in "exited with 2" or "exit code: 0".
ExitReport exit_report_of(std::string_view line) {
  const size_t at = contains(line, "xit") ? line.rfind("xit") : 0;  // rfind is the slower
  if (at == 0 || text::to_lower(line[at - 1]) != 'e') return ExitReport::kNone;
  std::string_view rest = line.substr(at + 3);
  // A bare "exit 1" is a line of a script.
  for (bool worded = false;; worded = true) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" :=(-_"), rest.size()));
    if (const auto status = text::consume_number(rest); status && worded)
      return *status == 0 ? ExitReport::kSuccess : ExitReport::kFailure;
    const std::string_view word = leading_word(rest);
    if (word.empty() ||
        !text::is_one_of(text::lowercase(word), "ed with code status value non zero error"))
      return ExitReport::kNone;
    rest.remove_prefix(word.size());
  }
}

}  // namespace

std::string_view message_of(std::string_view line) {
  constexpr int kMostLabels = 5;
  for (int labels = 0; labels < kMostLabels; ++labels) {
    const size_t length = label_length(line);
    if (length == 0) break;
    line.remove_prefix(std::min(length + 1, line.size()));
  }
  return line;
}

bool is_sentence(std::string_view line) {
  const auto is_plain_word = [](std::string_view word) {
    return word.size() > 1 && std::ranges::all_of(word, text::is_letter);
  };
  return std::ranges::count_if(text::split(line.substr(0, kBytesJudged), ' '), is_plain_word) >= 2;
}

std::string_view failed_request_status(std::string_view line) {
  constexpr size_t kLongestVersion = 10;
  const size_t version = line.find("HTTP/");
  const size_t quote = line.find("\" ", version);
  if (quote == std::string_view::npos || quote - version > kLongestVersion) return {};
  const std::string_view status = line.substr(quote + 2, 3);
  const bool fails = status.size() == 3 && std::ranges::all_of(status, text::is_digit) &&
                     status >= "400" && status <= "599";
  return fails ? status : std::string_view();
}

LineTraits classify_line(std::string_view line) {
  line = line.substr(0, kBytesJudged);
  if (contains(line, "^[[")) return classify_line(without_spelled_colours(line));
  const std::string_view message = message_of(line);
  const std::string_view text = text::trim(message);
  LineTraits traits{.kind = kind_of(text)};
  if (traits.kind == LineKind::kBlank) {
    // Alone on its line, what could be a timestamp is a number or a date that was printed.
    const std::string_view whole = text::trim(line);
    if (!whole.empty() && text::is_digit(whole[0]) && !contains(whole, " "))
      traits.kind = LineKind::kOther;
    return traits;
  }
  const bool located = starts_with_location(text);
  if (traits.kind == LineKind::kSection) {
    traits.severity = Severity::kError;
  } else if (traits.kind != LineKind::kPass && traits.kind != LineKind::kFrame &&
             !message.starts_with('+')) {  // an echoed command or an added line reports nothing
    traits.severity = severity_of(line);
    // Go's compiler and many linters say only where and what.
    traits.is_only_located =
        located && traits.kind == LineKind::kOther && traits.severity == Severity::kNone;
    if (traits.is_only_located) traits.severity = Severity::kTrouble;
    if (text.ends_with("..Failed") || text.starts_with("E  ") ||
        (contains(text, "*** ") && contains(text, ": *** ")))
      traits.severity = Severity::kError;
    // The words of an address report nothing.
    if (const std::string_view status = failed_request_status(line); !status.empty())
      traits.severity = status[0] == '5' ? Severity::kError : Severity::kWarning;
    traits.exit = exit_report_of(line);
    if (traits.exit == ExitReport::kFailure && traits.severity == Severity::kNone)
      traits.severity = Severity::kTrouble;
  }
  if (traits.kind == LineKind::kProgress && traits.severity != Severity::kNone)
    traits.kind = LineKind::kOther;

  const bool quoted_source =
      traits.kind == LineKind::kDetail && (text.starts_with("E  ") || text.starts_with('^') ||
                                           text.starts_with("-->") || text::is_digit(text[0]));
  using enum LineKind;
  const bool has_form =
      traits.kind == kProgress
          ? !text.ends_with('.') && !text.ends_with(';')
          : traits.kind != kOther && traits.kind != kDetail && traits.kind != kRule;
  traits.is_numbered = has_gutter(line, {") "});
  traits.opens_step = starts_script(line) || line.starts_with("##[section]Starting");
  traits.is_command = line.starts_with("$ ");
  traits.is_entry = has_log_preamble(line);
  traits.machine_made = has_form || quoted_source || located || traits.is_entry;
  return traits;
}

}  // namespace ctxfold::fold
