#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fold/log/selection.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

// A line's verdict is often at its end, so the middle is what goes.
std::string quotation(std::string_view line) {
  constexpr size_t kStartBytes = 40;
  constexpr size_t kEndBytes = 24;
  if (line.size() <= kStartBytes + kEndBytes) return std::string(line);
  return text::concat(text::first_bytes(line, kStartBytes), "…", text::last_bytes(line, kEndBytes));
}

// The hidden blocks that have the cause of one which is shown.
struct Repeats {
  text::LineRange shown;
  size_t count = 0;
  size_t placed = 0;  // of those, the ones whose place is listed or unknown
  std::set<std::string> listed;
  std::string places;
  std::string last_file;  // which the next place need not state again

  // Adds a block's name and place, unless the list is long enough.
  void list(const LineSelection& selection, const DiagnosticBlock& block) {
    constexpr size_t kMostNamed = 10;
    constexpr size_t kMostPlaced = 40;
    const TemplatedLog& log = selection.log();
    const bool has_name = role_in(log, block, block.headline) == BlockRole::kName;
    if (listed.size() >= (has_name ? kMostNamed : kMostPlaced)) return;
    const auto [line, place] = place_of(log, block);
    const bool is_frame = log.kind(line) == LineKind::kFrame;
    std::string file(place.substr(0, is_frame ? place.size() : place.find_first_of(":(")));
    std::string_view position = place.substr(file.size());
    // A linter names each file once, above its findings.
    if (const auto heading = selection.headings().parent(line);
        heading && !file.empty() && std::ranges::all_of(file, text::is_digit)) {
      file = text::concat(log.message(*heading), ' ');
      position = place;
    }
    if (has_name) {
      const std::string_view title = log.message(block.headline);
      const size_t begin = std::min(title.find_first_not_of("_- "), title.size());
      file = text::concat(quotation(title.substr(begin, title.find_last_not_of("_- ") + 1 - begin)),
                          place.empty() ? "" : " ", file);
    }
    ++placed;
    if (place.empty() && !has_name) return;
    if (!listed.insert(text::concat(file, position)).second) return;
    text::append(places, file == last_file ? " " : (places.empty() ? ": " : ", ") + file, position);
    last_file = file;
  }

  std::string note() const {
    constexpr size_t kFewestWorthACount = 4;
    if (places.empty() && count < kFewestWorthACount) return "";
    return text::concat(count, " more with the same message", places,
                        !places.empty() && placed < count ? ", …" : "");
  }
};

class GapWriter {
 public:
  GapWriter(const LineSelection& selection, std::span<const DiagnosticBlock> blocks)
      : selection_(selection),
        log_(selection.log()),
        repeats_(log_.size()),
        is_repeated_(log_.size()),
        group_sizes_(log_.template_count()) {
    find_repeats(blocks);
  }

  Draft write() && {
    draft_.note(log_.prefix().note());
    for (size_t line = 0; line < log_.size(); line = draft_.position()) {
      size_t end = line;
      while (end < log_.size() && is_hidden(end)) ++end;
      end > line ? draft_.gap(end, describe({line, end})) : show(line);
    }
    draft_.routine = selection_.routine();
    return std::move(draft_);
  }

 private:
  bool is_hidden(size_t line) const { return selection_.shown(line) == Shown::kNo; }

  // Failures with one cause are given once, and counted. Those that the host would have shown keep
  // their places.
  void find_repeats(std::span<const DiagnosticBlock> blocks) {
    boost::unordered_flat_map<uint64_t, Repeats> by_cause;
    for (const DiagnosticBlock& block : blocks) {
      if (!block.is_repeat && !is_hidden(block.headline))
        by_cause.insert_or_assign(block.cause, Repeats{.shown = block.lines});
    }
    for (const DiagnosticBlock& block : blocks) {
      const auto found = by_cause.find(block.cause);
      if (!block.is_repeat || !is_hidden(block.headline) || found == by_cause.end()) continue;
      ++found->second.count;
      if (!selection_.routine().empty() && selection_.routine()[block.headline])
        found->second.list(selection_, block);
      repeats_[block.headline] = block.severity;
      for (size_t line = block.lines.begin; line < block.lines.end; ++line)
        is_repeated_[line] = true;
    }
    for (const auto& [cause, repeats] : by_cause) {
      size_t last = repeats.shown.end - 1;
      while (is_hidden(last) || log_.is_blank(last)) --last;
      notes_[last] = repeats.note();
    }
  }

  void show(size_t line) {
    const std::string_view whole = log_.document()[line];
    if (const std::string_view label = log_.prefix().label_in(whole);
        !label.empty() && label != label_) {
      label_ = label;
      draft_.note(text::concat("from here, lines began with \"", label, '"'));
    }
    const size_t widest = widest_line(selection_.shown(line));
    const size_t skip = log_.prefix().length_in(whole);
    whole.size() - skip > widest + kShortestGap ? draft_.clip(widest, skip)
                                                : draft_.keep(line + 1, skip);
    if (const auto note = notes_.find(line); note != notes_.end()) draft_.note(note->second);
  }

  // Lines of one family may differ in more than names, unless their form is known.
  size_t likeness_of(size_t line) const {
    const bool known = log_.is_routine(line) || log_.severity(line) != Severity::kNone;
    return known ? log_.group_of(line) : log_.template_of(line);
  }

  std::string describe_likeness(text::LineRange gap) {
    constexpr size_t kFewestToQuote = 8;
    size_t filled = 0;
    size_t most = 0;
    size_t example = gap.begin;
    for (size_t line = gap.begin; line < gap.end; ++line) {
      if (log_.is_blank(line) || is_repeated_[line]) continue;
      ++filled;
      const LineKind kind = log_.kind(line);
      if (selection_.is_outlier(line) || kind == LineKind::kScript || kind == LineKind::kResult)
        continue;
      if (const size_t alike = ++group_sizes_[likeness_of(line)]; alike > most) {
        most = alike;
        example = line;
      }
    }
    for (size_t line = gap.begin; line < gap.end; ++line) group_sizes_[likeness_of(line)] = 0;
    // Rows of names and numbers have a form in common, and nothing else.
    if (most < kFewestToQuote || 2 * most < filled ||
        (!log_.traits(example).machine_made && !is_sentence(log_[example])))
      return "";
    return text::concat(most, " like \"", quotation(log_.message(example)), '"',
                        most < filled ? " and " + text::counted(filled - most, "other") : "");
  }

  std::string describe(text::LineRange gap) {
    size_t frames = 0;
    size_t blanks = 0;
    size_t errors = 0;
    size_t warnings = 0;
    size_t located = 0;
    size_t outliers = 0;
    size_t repeated_errors = 0;
    size_t repeated_others = 0;
    // Uncounted, they would leave the gap's diagnostics to the heading above it.
    size_t headings = 0;
    std::optional<size_t> last_parent;
    std::map<std::string_view, size_t> statuses;
    for (size_t line = gap.begin; line < gap.end; ++line) {
      frames += log_.kind(line) == LineKind::kFrame ? 1 : 0;
      blanks += log_.is_blank(line) ? 1 : 0;
      if (repeats_[line] != Severity::kNone)
        ++(repeats_[line] == Severity::kError ? repeated_errors : repeated_others);
      if (is_repeated_[line]) continue;
      outliers += selection_.is_outlier(line) ? 1 : 0;
      if (log_.severity(line) == Severity::kNone) continue;
      const std::optional<size_t> parent = selection_.headings().parent(line);
      headings += parent != last_parent && parent >= gap.begin ? 1 : 0;
      last_parent = parent;
      const std::string_view status = failed_request_status(log_[line]);
      ++(!status.empty()                             ? statuses[status]
         : log_.severity(line) == Severity::kWarning ? warnings
         : log_.traits(line).is_only_located         ? located
                                                     : errors);
    }
    if (frames > 0 && frames + blanks == gap.size()) return text::counted(frames, "stack frame");
    std::string note = describe_likeness(gap);
    const auto add = [&](size_t count, const auto&... what) {
      if (count > 0) text::append(note, note.empty() ? "" : "; ", count, what...);
    };
    add(repeated_errors, " repeated error", repeated_errors > 1 ? "s" : "");
    add(repeated_others, " repeated message", repeated_others > 1 ? "s" : "");
    for (const auto& [status, count] : statuses) add(count, " with status ", status);
    add(outliers, " with unusual numbers");
    add(warnings, " with warnings");
    add(located, " with a place in a file");
    add(errors, " with error words");
    if (headings > 0) text::append(note, "; under ", text::counted(headings, "more heading"));
    return note;
  }

  const LineSelection& selection_;
  const TemplatedLog& log_;
  std::vector<Severity> repeats_;  // by line, at the headline of each that is hidden and counted
  std::vector<bool> is_repeated_;  // by line
  std::map<size_t, std::string> notes_;  // by the line that they follow
  std::vector<uint32_t> group_sizes_;    // zero between gaps
  std::string_view label_;
  Draft draft_;
};

}  // namespace

Draft draft_of(LineSelection& selection, std::span<const DiagnosticBlock> blocks) {
  selection.close_short_gaps();
  return GapWriter(selection, blocks).write();
}

}  // namespace ctxfold::fold
