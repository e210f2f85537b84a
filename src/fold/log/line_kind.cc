#include "fold/log/line_kind.h"

#include <algorithm>

#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

using text::contains;
using Phrases = std::initializer_list<std::string_view>;

constexpr size_t kBytesJudged = 600;

enum class Word { kLevel, kProgress, kCount, kMonth };

const text::WordTable<Word>& vocabulary() {
  static const text::WordTable<Word> table{
      {Word::kLevel, "trace debug info notice warn warning error fatal severe critical"},
      {Word::kProgress,
       "downloading downloaded download compiling checking building installing collecting fetching "
       "resolving "
       "unpacking preparing selecting extracting receiving uploading progress linking generating "
       "copying "
       "creating verifying upgrading removing scanning pulling waiting get hit requirement "
       "obtaining "
       "inflating adding updating compressing counting enumerating documenting fresh byte"},
      {Word::kCount,
       "passed failed passing failing skipped ignored pending error errors warning warnings "
       "problem problems failure failures tests examples vulnerabilities actionable"},
      {Word::kMonth, "jan feb mar apr may jun jul aug sep oct nov dec"}};
  return table;
}

bool means(std::string_view word, Word meaning) {
  const Word* found = vocabulary().find(word);
  return found != nullptr && *found == meaning;
}

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, text::is_letter)};
}

bool starts_with_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return text.starts_with(phrase); });
}

bool contains_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return contains(text, phrase); });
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

// "a.c:3:5: ", "a.py:3: ", "a.ts(3,5): ", "a.ts:3:5 - " or "A.java:[3,5] ".
bool starts_with_location(std::string_view text) {
  const size_t end = text.find_first_of(":( ");
  if (end == std::string_view::npos || text[end] == ' ' || !contains(text.substr(0, end), "."))
    return false;
  text.remove_prefix(end + 1);
  text::consume(text, "[");
  if (!text::consume_number(text)) return false;
  if (text.size() > 1 && text::is_digit(text[1]) &&
      (text::consume(text, ":") || text::consume(text, ","))) {
    text::consume_number(text);
  }
  return starts_with_any(text, {": ", "): ", " - ", "] "});
}

bool is_pass(std::string_view text) {
  if (starts_with_any(
          text, {"✓",       "✔",         "√",        "○",        "↓ ",          "ok ",
                 "ok\t",    "PASS ",     "PASS:",    "PASS\t",   "--- PASS",    "--- SKIP",
                 "=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "[ RUN ",      "[       OK ]",
                 "?   \t",  "PASSED ",   "(pass) ",  "[PASS]",   "# Subtest: ", "Passed "})) {
    return true;
  }
  if (text.ends_with("%]")) {
    const std::string_view marks = text::trim_right(text.substr(0, text.rfind('[')));
    const std::string_view last = marks.substr(marks.rfind(' ') + 1);
    if (last.find_first_not_of(".sx") == std::string_view::npos || contains(marks, " SKIPPED"))
      return true;
    return last == "PASSED" || last == "XFAIL";
  }
  const Phrases endings{"... ok",    "... ignored", "(unchanged)", " PASSED",
                        "...Passed", " ... OK",     "Skipped"};
  return std::ranges::any_of(endings,
                             [&](std::string_view ending) { return text.ends_with(ending); }) ||
         contains_any(text, {"] PASSED ", "..   Passed ", " ... skipped"}) ||
         (text.starts_with("Tests run: ") && contains(text, "Failures: 0, Errors: 0") &&
          contains(text, "Time elapsed"));
}

bool is_progress(std::string_view text) {
  if (text::consume(text, "[")) {  // [12/345] from Ninja, [ 12%] from Make
    text = text::trim_left(text);
    return text::consume_number(text) && starts_with_any(text, {"/", "%"});
  }
  if (starts_with_any(text, {"> Task ", "-- Looking", "-- Perform", "-- Detect", "-- Check",
                             "-- Install", "Setting up ", "Using cached ",
                             "remote: ", "go: downloading", "npm http ", "━", "CC ", "CXX "})) {
    return true;
  }
  const std::string_view word = leading_word(text);
  return means(word, Word::kProgress) && starts_with_any(text.substr(word.size()), {" ", ":"});
}

bool is_frame(std::string_view text) {
  if (text::consume(text, "at "))
    return text.ends_with(')') || text.ends_with(']') || contains(text, ":");
  if (text.starts_with("File \"")) return contains(text, "\", line ");
  if (text.starts_with("... ")) return contains_any(text, {" more", " omitted"});
  if (text::consume(text, "#"))
    return text::consume_number(text) && starts_with_any(text, {" /", " 0x", "  0x", " {", " ["});
  if (text.starts_with("from ")) return contains(text, ":in ");
  return contains(text, ".go:") && contains(text, " +0x");
}

bool is_detail(std::string_view text) {
  if (starts_with_any(text, {"E  ",
                             "|",
                             "^",
                             "~~",
                             "-->",
                             "= note",
                             "= help",
                             "note:",
                             "help:",
                             "Caused by",
                             "Caused: ",
                             "Suppressed: ",
                             "Expected",
                             "Received",
                             "Actual",
                             "expected",
                             "actual",
                             "but",
                             "left:",
                             "right:",
                             "symbol:",
                             "location:",
                             "In file included",
                             "stdout:",
                             "stderr:",
                             "During handling",
                             "The above exception",
                             "goroutine ",
                             "stack backtrace",
                             "❯",
                             "│",
                             "╰",
                             "╭"})) {
    return true;
  }
  if (starts_with_location(text))
    return contains_any(text, {": note: ", ":   required ", ":   in ", ":   recursively "});
  if (contains_any(text,
                   {": In function", ": In instantiation", ": In member", ": In substitution"}))
    return true;
  text::consume(text, "> ");
  return text::consume_number(text) && text.starts_with(" |");
}

bool is_section(std::string_view text) {
  if (text.starts_with("_") && text.ends_with("_"))
    return contains(text, "_ ") && contains(text, " _") && !text.starts_with("_ _");
  if (text.starts_with("---- ")) return text.ends_with(" stdout ----");
  return starts_with_any(text, {"* What went wrong", "CMake Error",
                                "Failures:", "Failed tests:", "Tests in error:"}) &&
         !text.starts_with("Failures: ");
}

bool is_rule(std::string_view text) {
  return starts_with_any(text, {"=====", "-----", "⎯⎯⎯", "* Try:", "##[group]", "##[endgroup]",
                                "::group::", "::endgroup::"});
}

bool is_total(std::string_view text) {
  constexpr size_t kLongestTotal = 200;
  if (text.size() > kLongestTotal) return false;
  if (starts_with_any(text, {"test result:",
                             "Tests run:",
                             "Tests:",
                             "Test Suites:",
                             "Test Files ",
                             "BUILD SUCCESS",
                             "BUILD FAIL",
                             "FAILED (",
                             "OK (",
                             "Exit code ",
                             "Exited with ",
                             "[exit code",
                             "exit status ",
                             "Finished: ",
                             "Finished `",
                             "Successfully installed",
                             "ninja: build stopped",
                             "# pass ",
                             "# fail ",
                             "# tests ",
                             "ℹ pass ",
                             "ℹ fail ",
                             "ℹ tests ",
                             "[  PASSED  ]",
                             "<returncode>",
                             "Process exited ",
                             "Passed!",
                             "Failed!",
                             "Executed ",
                             "Build succeeded",
                             "Build FAILED"}) ||
      text == "OK" || text == "PASS" || text == "FAIL" ||
      contains_any(text, {"% tests passed", "with exit code "})) {
    return true;
  }
  // A count in words, near the start: "3 passed", "Found 2 errors", "Ran 14 tests".
  constexpr size_t kMostLettersBefore = 12;
  const auto number = std::ranges::find_if(text, text::is_digit);
  if (static_cast<size_t>(std::count_if(text.begin(), number, text::is_letter)) >
      kMostLettersBefore)
    return false;
  if (number != text.begin() && number[-1] != ' ') return false;
  std::string_view rest(number, text.end());
  return text::consume_number(rest) && text::consume(rest, " ") &&
         means(leading_word(rest), Word::kCount) && !text.starts_with("running ");
}

LineKind kind_of(std::string_view text) {
  if (text.empty()) return LineKind::kBlank;
  if (is_pass(text)) return LineKind::kPass;
  if (is_frame(text)) return LineKind::kFrame;
  if (is_total(text)) return LineKind::kTotal;
  if (is_section(text)) return LineKind::kSection;
  if (is_rule(text)) return LineKind::kRule;
  if (is_detail(text)) return LineKind::kDetail;
  return is_progress(text) ? LineKind::kProgress : LineKind::kOther;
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
    const bool stamp = field.find_first_not_of("0123456789-/:.,+TZ") == std::string_view::npos;
    return stamp && field.size() > 4 && field.find_first_of("-/:.") != std::string_view::npos
               ? field.size()
               : 0;
  }
  return text::is_upper(field.empty() ? ' ' : field.back()) && means(field, Word::kLevel)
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
      means(leading_word(line), Word::kMonth);
  if (opens_like_record && has_clock_time(start)) return true;
  if (starts_with_any(line, {"##[", "+ ", "++ ", "npm ", "make[", "make: "}) ||
      contains_any(line, {"level=", "{\"level\":"}))
    return true;
  for (const std::string_view field : text::split(start.substr(0, kPreambleBytes / 2), ' ')) {
    const std::string_view word = leading_word(field.substr(field.starts_with('[') ? 1 : 0));
    if (!means(word, Word::kLevel)) continue;
    const bool first = field.data() == line.data();
    if (field.starts_with('[') || (text::is_upper(word.back()) && (first || opens_like_record)))
      return true;
  }
  return false;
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

LineTraits classify_line(std::string_view line) {
  line = line.substr(0, kBytesJudged);
  if (contains(line, "^[[")) return classify_line(without_spelled_colours(line));
  const std::string_view message = message_of(line);
  const std::string_view text = text::trim(message);
  LineTraits traits{.kind = kind_of(text)};
  if (traits.kind == LineKind::kBlank) return traits;
  const bool located = starts_with_location(text);
  if (traits.kind == LineKind::kSection) {
    traits.severity = Severity::kError;
  } else if (traits.kind != LineKind::kPass && traits.kind != LineKind::kFrame) {
    traits.severity = severity_of(line);
    // Go's compiler and many linters say only where and what.
    if (located && traits.kind == LineKind::kOther && traits.severity == Severity::kNone)
      traits.severity = Severity::kTrouble;
    if (text.ends_with("..Failed") || text.starts_with("E  ") || contains(text, ": *** "))
      traits.severity = Severity::kError;
  }
  // A level outranks the words after it.
  const std::string_view labels = line.substr(0, line.size() - message.size());
  if (traits.severity == Severity::kTrouble &&
      (contains(labels, "WARN") || contains(text, "warning: "))) {
    traits.severity = Severity::kWarning;
  }
  if (traits.kind == LineKind::kProgress && traits.severity == Severity::kError)
    traits.kind = LineKind::kOther;
  if (traits.kind == LineKind::kProgress)
    traits.severity = std::min(traits.severity, Severity::kWarning);

  const bool quoted_source =
      traits.kind == LineKind::kDetail && (text.starts_with("E  ") || text.starts_with('^') ||
                                           text.starts_with("-->") || text::is_digit(text[0]));
  const bool has_form =
      traits.kind == LineKind::kPass || traits.kind == LineKind::kFrame ||
      traits.kind == LineKind::kTotal || traits.kind == LineKind::kSection ||
      (traits.kind == LineKind::kProgress && !text.ends_with('.') && !text.ends_with(';'));
  traits.machine_made = has_form || quoted_source || located || has_log_preamble(line);
  return traits;
}

}  // namespace ctxfold::fold
