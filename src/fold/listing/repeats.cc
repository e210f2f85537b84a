#include <algorithm>
#include <string>

#include "fold/log/line_kind.h"
#include "fold/log/prefix.h"
#include "fold/strategy.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// Each fold has to save this many bytes, which is more than its note takes.
constexpr size_t kLeastForSameLines = 60;
constexpr size_t kLeastForFolder = 160;
constexpr size_t kShortestFolder = 20;
// A longer text has no lossless view that fits, unless its lines are all the same.
constexpr size_t kLargestSearched = 200 << 10;

constexpr std::string_view kRepeatOpening = "[the same line ";
constexpr std::string_view kFolderOpening = "[the next ";
constexpr std::string_view kFolderMiddle = " lines each start with \"";
constexpr std::string_view kRunIndent = "  ";

// Up to the last slash, or the "::" of a test's name. Empty if that is too short to take off.
std::string_view folder_of(std::string_view start) {
  for (size_t end = start.size(); end >= kShortestFolder; --end) {
    if (start[end - 1] == '/' || (start[end - 1] == ':' && start[end - 2] == ':'))
      return start.substr(0, end);
  }
  return {};
}

class RepeatFinder {
 public:
  RepeatFinder(const Document& document, LinesOf kind)
      : document_(document), kind_(kind), skip_(common_label(document).size()) {}

  Draft find() && {
    draft_.note(label_note(document_[0].substr(0, skip_)));
    const bool searches = document_.text().size() <= kLargestSearched;
    for (size_t line = 0; line < document_.size(); line = std::max(line + 1, draft_.position())) {
      if (!fold_same_lines(line) && searches) fold_folder(line);
    }
    draft_.keep(document_.size(), skip_);
    return std::move(draft_);
  }

 private:
  std::string_view at(size_t line) const { return document_[line].substr(skip_); }

  bool fold_same_lines(size_t line) {
    size_t end = line + 1;
    while (end < document_.size() && at(end) == at(line)) ++end;
    if ((end - line - 1) * (at(line).size() + 1) <= kLeastForSameLines) return false;
    draft_.keep(line + 1, skip_);
    draft_.recode(end,
                  text::concat(kRepeatOpening, text::counted(end - line - 1, "more time"), "]\n"));
    return true;
  }

  bool may_lose_folder(size_t line) const {
    if (kind_ != LinesOf::kLog) return true;
    const LineTraits traits = classify_line(at(line));
    return traits.severity == Severity::kNone && traits.kind != LineKind::kFrame &&
           traits.kind != LineKind::kDetail;
  }

  // Of the runs that start here, takes the one that saves most. Longer ones share less.
  void fold_folder(size_t line) {
    std::string_view folder = at(line);
    std::string_view best;
    size_t best_end = line;
    const auto saving = [&](std::string_view start, size_t end) {
      return end > line ? start.size() * (end - line - 1) : 0;
    };
    for (size_t next = line + 1; next < document_.size(); ++next) {
      folder = folder_of({folder.begin(), std::ranges::mismatch(folder, at(next)).in1});
      if (folder.empty() || !may_lose_folder(next)) break;
      if (saving(folder, next + 1) <= saving(best, best_end)) continue;
      best = folder;
      best_end = next + 1;
    }
    if (saving(best, best_end) < kLeastForFolder || !may_lose_folder(line)) return;
    std::string text = text::concat(kFolderOpening, best_end - line, kFolderMiddle, best, "\"]\n");
    for (size_t next = line; next < best_end; ++next)
      text::append(text, kRunIndent, at(next).substr(best.size()), '\n');
    draft_.keep(line, skip_);
    draft_.recode(best_end, std::move(text));
  }

  const Document& document_;
  LinesOf kind_;
  size_t skip_;
  Draft draft_;
};

}  // namespace

Draft state_repeats_once(const Document& document, LinesOf kind) {
  return RepeatFinder(document, kind).find();
}

bool repeats_round_trip(const Document& document, std::string_view view) {
  const size_t skip = common_label(document).size();
  const text::Lines lines(view);
  size_t read = 0;
  const auto gives = [&](std::string_view start, std::string_view rest) {
    std::string_view line = read < document.size() ? document[read].substr(skip) : "\n";
    ++read;
    return text::consume(line, start) && line == rest;
  };
  for (size_t i = skip > 0 ? 1 : 0; i < lines.size(); ++i) {
    std::string_view line = lines[i];
    const bool repeats = read > 0 && text::consume(line, kRepeatOpening);
    const bool is_note = repeats || text::consume(line, kFolderOpening);
    size_t count = is_note ? text::consume_number(line).value_or(0) : 0;
    if (count > 0 && repeats) {
      while (count > 0 && gives("", lines[i - 1])) --count;
    } else if (count > 0 && text::consume(line, kFolderMiddle) && line.ends_with("\"]")) {
      line.remove_suffix(2);
      for (; count > 0 && i + 1 < lines.size(); --count) {
        std::string_view rest = lines[++i];
        if (!text::consume(rest, kRunIndent) || !gives(line, rest)) return false;
      }
    } else {
      count = gives("", lines[i]) ? 0 : 1;
    }
    if (count > 0) return false;
  }
  return read == document.size();
}

}  // namespace ctxfold::fold
