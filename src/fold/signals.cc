#include "fold/signals.h"

#include <algorithm>

#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

enum class Signal { kWarning, kTrouble, kLabel, kShortLabel, kNegation };

const text::WordTable<Signal>& signal_words() {
  static const text::WordTable<Signal> table{
      {Signal::kLabel,
       "error errors fatal fail failed failure failures failing panic panicked exception "
       "traceback critical severe crashed segfault abort aborted assertion"},
      {Signal::kShortLabel, "err erro crit emerg"},
      {Signal::kTrouble,
       "fails errored cannot unable denied refused forbidden unauthorized killed fault "
       "unresolved unexpected unsuccessful unsupported undefined invalid missing mismatch "
       "conflict timed deadlock overflow corrupt corrupted violation violations rejected "
       "illegal incompatible unhandled uncaught unreachable"},
      {Signal::kWarning, "warn warning warnings deprecated deprecation"},
      {Signal::kNegation, "not no"}};
  return table;
}

using text::starts_with_any;

bool is_part_of_name(std::string_view before, std::string_view after) {
  const char left = before.empty() ? ' ' : before.back();
  if (text::is_word(left) || left == '/' || left == '\\' || left == '@' || left == '$') return true;
  if (left == '-' || (left == '.' && !before.ends_with(".."))) return true;
  if (after.empty()) return false;
  if (text::is_word(after[0]) || after[0] == '/' || after[0] == '(' || after.starts_with("::"))
    return true;
  return after.size() > 1 && (after[0] == '.' || after[0] == '-') && text::is_word(after[1]);
}

bool is_negated(std::string_view before, std::string_view after) {
  if (before.ends_with(" 0 ") || before == "0 " || before.ends_with("(0 ") ||
      before.ends_with(" no ") || before == "no " || before.ends_with("No ") ||
      before.ends_with("without ")) {
    return true;
  }
  const size_t value = after.find_first_not_of("\"':= ");
  if (value == std::string_view::npos ||
      after.substr(0, value).find_first_of(":=") == std::string_view::npos) {
    return false;
  }
  after.remove_prefix(value);
  if (after[0] == '0') return after.size() == 1 || text::contains(", ;)}]", after.substr(1, 1));
  return starts_with_any(after, {"null", "nil", "<nil>", "false", "None", "[]"});
}

bool is_label(std::string_view before, std::string_view word, std::string_view after) {
  if (text::is_upper(word.back()) ||
      starts_with_any(after, {":", "[", "]", "!", " TS", " CS", " at "}))
    return true;
  if (before.ends_with("...") || before.ends_with("level=") || before.ends_with("level\":\""))
    return true;
  return std::ranges::none_of(before.substr(0, 64), text::is_letter);
}

// "TypeError: x" and "java.io.IOException" are raised; "raise TypeError(x)" is only code.
Severity severity_of_type_name(std::string_view word, std::string_view after) {
  const bool ends_a_label =
      after.empty() || (after[0] == ':' && (after.size() == 1 || after[1] == ' '));
  const char last = word.back();
  if (!ends_a_label || (last != 'g' && last != 'r' && last != 'n')) return Severity::kNone;
  if (word.ends_with("Warning")) return Severity::kWarning;
  if (!word.ends_with("Error") && !word.ends_with("Exception")) return Severity::kNone;
  return after.size() > 2 ? Severity::kError : Severity::kTrouble;
}

Severity severity_of_word(std::string_view before, std::string_view word, std::string_view after) {
  const Signal* signal = signal_words().find(word);
  if (signal == nullptr) return severity_of_type_name(word, after);
  if (*signal == Signal::kNegation) {
    if (before.empty() && after.starts_with(" ok ")) return Severity::kError;
    const bool trouble =
        before.ends_with("ould ") ||
        starts_with_any(after, {" found", " such ", " space left", " accessible", " permitted",
                                " exist", " match", " module ", " defined"});
    return trouble ? Severity::kTrouble : Severity::kNone;
  }
  if (is_part_of_name(before, after) || is_negated(before, after)) return Severity::kNone;
  switch (*signal) {
    case Signal::kLabel:
      return is_label(before, word, after) ? Severity::kError : Severity::kTrouble;
    case Signal::kShortLabel:
      return text::is_upper(word.back()) ? Severity::kError : Severity::kNone;
    case Signal::kTrouble:
      return Severity::kTrouble;
    default:
      return Severity::kWarning;
  }
}

}  // namespace

Severity severity_of(std::string_view line) {
  const std::string_view start = text::trim_left(line);
  if (!start.empty() && !text::is_ascii(start[0]) &&
      starts_with_any(start, {"✗", "✕", "✖", "✘", "×", "❌", "●", "⨯"}) &&
      !start.starts_with("● Console")) {
    return Severity::kError;
  }
  Severity worst = Severity::kNone;
  bool warns = false;
  for (size_t begin = 0; begin < line.size() && worst != Severity::kError; ++begin) {
    if (!text::is_letter(line[begin])) continue;
    size_t end = begin + 1;
    while (end < line.size() && text::is_letter(line[end])) ++end;
    const std::string_view before = line.substr(0, begin);
    const std::string_view word = line.substr(begin, end - begin);
    const Severity severity = severity_of_word(before, word, line.substr(end));
    // What is labelled a warning is one, whatever trouble it speaks of.
    warns = warns || (severity == Severity::kWarning && is_label(before, word, line.substr(end)));
    if (!warns || severity != Severity::kTrouble) worst = std::max(worst, severity);
    begin = end;
  }
  if (worst >= Severity::kTrouble || std::ranges::all_of(line, text::is_ascii)) return worst;
  const bool fails = text::contains_any(line, {"错误", "失败", "异常", "エラー", "失敗"});
  return fails ? Severity::kTrouble : worst;
}

bool touches_risk(std::string_view code) {
  static const text::WordTable<bool> words{
      {true,
       "error exception raise throw panic fatal abort unsafe fixme security vulnerability cve "
       "password passwd secret secrets credential credentials auth authenticate authentication "
       "authorize authorization permission permissions encrypt decrypt sanitize csrf xss"}};
  for (size_t begin = 0, end = 0; begin < code.size(); begin = end) {
    end = begin + 1;
    if (!text::is_letter(code[begin])) continue;
    while (end < code.size() && text::is_letter(code[end]) &&
           !(text::is_upper(code[end]) && text::is_lower(code[end - 1]))) {
      ++end;
    }
    if (words.find(code.substr(begin, end - begin)) != nullptr) return true;
  }
  return false;
}

}  // namespace ctxfold::fold
