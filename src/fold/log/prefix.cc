#include "fold/log/prefix.h"

#include <algorithm>
#include <map>

#include "fold/log/line_kind.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kShortestLiteral = 8;
constexpr size_t kLongestLiteral = 200;
constexpr size_t kSamples = 64;

// An RFC 3339 time with a fraction, in UTC: what GitHub, Azure, Docker and Kubernetes prepend.
// Programs' own timestamps come in other forms and stay on their lines.
std::string_view leading_stamp(std::string_view line) {
  constexpr size_t kFraction = 20;
  if (line.size() <= kFraction || line[4] != '-' || line[10] != 'T' || line[13] != ':' ||
      line[19] != '.')
    return {};
  size_t end = kFraction;
  while (end < line.size() && text::is_digit(line[end])) ++end;
  const std::string_view rest = line.substr(end);
  return text::is_digit(line[0]) && (rest == "Z" || rest.starts_with("Z "))
             ? line.substr(0, end + 1)
             : std::string_view();
}

// Up to the first colon or bar that a space follows.
std::string_view possible_task(std::string_view text) {
  constexpr size_t kLongestTask = 64;
  for (size_t at = 1; at < std::min(text.size(), kLongestTask); ++at) {
    if ((text[at] == ':' || text[at] == '|') && (at + 1 == text.size() || text[at + 1] == ' '))
      return text.substr(0, at + 1);
  }
  return {};
}

}  // namespace

// Only what ends like a collector's label: the start of a program's own message is part of it.
std::string_view common_label(const Document& document) {
  const auto up_to_its_end = [](std::string_view label) {
    while (!label.empty() && !label.ends_with('\t') && !label.ends_with("| "))
      label.remove_suffix(1);
    return label;
  };
  std::string_view common = up_to_its_end(document[0].substr(0, kLongestLiteral));
  for (size_t i = 1; i < document.size() && common.size() >= kShortestLiteral; ++i) {
    const std::string_view line = document[i];
    if (!line.starts_with(common))
      common = up_to_its_end({common.begin(), std::ranges::mismatch(common, line).in1});
  }
  return common.size() >= kShortestLiteral && !text::is_blank(common) ? common : std::string_view();
}

std::string label_note(std::string_view label) {
  return label.empty() ? "" : text::concat("every line began with \"", label, '"');
}

// `gh run view --log` names the job and the step before each timestamp, with a tab after each.
std::string_view LogPrefix::stamp_in(std::string_view line) const {
  constexpr int kMostFields = 2;
  line.remove_prefix(literal_.size());
  for (int fields = 0;; ++fields) {
    const std::string_view stamp = leading_stamp(text::without_bom(line));
    if (!stamp.empty() || fields == kMostFields) return stamp;
    const size_t tab = line.substr(0, kLongestLiteral).find('\t');
    if (tab == std::string_view::npos || tab == 0) return {};
    line.remove_prefix(tab + 1);
  }
}

LogPrefix::LogPrefix(const Document& document) : literal_(common_label(document)) {
  find_stamps(document);
  find_tasks(document);
}

void LogPrefix::find_stamps(const Document& document) {
  size_t stamped = 0;
  for (size_t i = 0; i < kSamples; ++i)
    stamped += stamp_in(document[i * document.size() / kSamples]).empty() ? 0 : 1;
  if (2 * stamped < kSamples) return;
  for (size_t i = 0; first_stamp_.empty(); ++i) first_stamp_ = stamp_in(document[i]);
  for (size_t i = document.size(); last_stamp_.empty(); --i)
    last_stamp_ = stamp_in(document[i - 1]);
  for (size_t i = 0; i < kSamples && !has_labels_; ++i)
    has_labels_ = !label_in(document[i * document.size() / kSamples]).empty();
}

// Any message may open with some words and a colon, but no other has many passing tests behind it.
void LogPrefix::find_tasks(const Document& document) {
  constexpr size_t kFewestTests = 8;
  const auto task_of_test = [&](size_t line) {
    const std::string_view text = document[line].substr(length_in(document[line]));
    const std::string_view task = possible_task(text);
    const bool passes = !task.empty() && !starts_with_location(text::trim_left(text)) &&
                        kind_of(text::trim(text.substr(task.size()))) == LineKind::kPass;
    return passes && severity_of(task) == Severity::kNone ? task : std::string_view();
  };
  size_t sample = 0;
  while (sample < kSamples && task_of_test(sample * document.size() / kSamples).empty())
    sample += 3;
  std::map<std::string_view, size_t> tests;
  for (size_t line = 0; sample < kSamples && line < document.size(); ++line) {
    const std::string_view task = task_of_test(line);
    if (!task.empty() && ++tests[task] == kFewestTests) tasks_.insert(task);
  }
}

std::string_view LogPrefix::task_in(std::string_view text) const {
  if (tasks_.empty()) return {};
  const std::string_view task = possible_task(text);
  return tasks_.contains(task) ? text.substr(0, task.size() + 1) : "";
}

std::string_view LogPrefix::label_in(std::string_view line) const {
  const std::string_view prefix = line.substr(0, length_in(line));
  const size_t end = prefix.rfind('\t') + 1;
  return end > literal_.size() ? prefix.substr(0, end) : std::string_view();
}

size_t LogPrefix::length_in(std::string_view line) const {
  const std::string_view stamp = has_timestamps() ? stamp_in(line) : std::string_view();
  if (stamp.empty()) return literal_.size();
  return std::min(line.size(), static_cast<size_t>(stamp.data() - line.data()) + stamp.size() + 1);
}

std::string LogPrefix::note() const {
  std::string note = label_note(literal_);
  if (has_timestamps()) {
    text::append(note, note.empty() ? "" : "; ", "timestamps left out, from ", first_stamp_, " to ",
                 last_stamp_);
  }
  return note;
}

}  // namespace ctxfold::fold
