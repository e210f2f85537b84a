#include "fold/log/headings.h"

#include <algorithm>
#include <string_view>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostHeadings = 7;
constexpr size_t kMostOpenLines = 24;
constexpr size_t kReachOfProgress = 12;  // lines
constexpr size_t kWidestHeading = 400;

// How the lines of a group are spread over the log.
struct Rhythm {
  uint32_t last = 0;
  uint32_t after_itself = 0;  // lines that follow one of the same group
  bool seen = false;
  bool varies = false;
};

std::vector<Rhythm> find_rhythms(const TemplatedLog& log) {
  std::vector<Rhythm> rhythms(log.template_count());
  size_t previous = 0;
  for (uint32_t line = 0; line < log.size(); ++line) {
    if (log.is_blank(line)) continue;
    Rhythm& rhythm = rhythms[log.group_of(line)];
    if (rhythm.seen) {
      rhythm.after_itself += rhythm.last == previous ? 1 : 0;
      rhythm.varies = rhythm.varies || log.message(line) != log.message(rhythm.last);
    }
    rhythm.seen = true;
    previous = rhythm.last = line;
  }
  return rhythms;
}

bool is_decoration(char c) { return text::contains("=-*#_~>+", {&c, 1}); }

bool is_bare_rule(std::string_view text) {
  return text.size() >= 3 && std::ranges::all_of(text, [](char c) {
           return is_decoration(c) || c == '|' || c == ' ' || c == ':';
         });
}

// The character that decorates a title at either end, or 0.
char decoration_of(std::string_view text) {
  if (text.size() < 4 || is_bare_rule(text) || text.starts_with("##[")) return 0;
  if (is_decoration(text[0]) && text[0] == text[1] && text[0] != '+' && !text.starts_with("-- "))
    return text[0];
  return is_decoration(text.back()) && text.ends_with(std::string(3, text.back())) ? text.back()
                                                                                   : 0;
}

// A command is echoed, or the log's label changes.
bool starts_step(const TemplatedLog& log, size_t line) {
  if (log.traits(line).opens_step || (log.traits(line).is_command && !log.has_scripts()))
    return true;
  const auto label_of = [&](size_t one) { return log.prefix().label_in(log.document()[one]); };
  if (line == 0 || !log.prefix().has_labels() || log.kind(line) == LineKind::kScript) return false;
  return label_of(line) != label_of(line - 1) && !label_of(line).empty() &&
         !label_of(line - 1).empty();
}

class OutlineReader {
 public:
  explicit OutlineReader(const TemplatedLog& log) : log_(log), rhythms_(find_rhythms(log)) {}

  // Takes each line in turn, and returns its parent or the line itself.
  size_t read(size_t line, bool starts_step, bool is_in_block) {
    if (starts_step) open_.clear();
    if (log_.is_blank(line)) {
      std::erase_if(open_, [](const Open& open) { return open.style == kParagraph; });
      return line;
    }
    Open entry{.line = line, .indent = log_.indent(line)};
    if (!starts_step) set_style(entry, is_in_block);
    // A total is about all the tests above it, and not about the last.
    if (log_.kind(line) == LineKind::kTotal)
      std::erase_if(open_, [&](const Open& open) {
        return log_.kind(open.line) == LineKind::kPass ||
               log_.kind(open.line) == LineKind::kSection;
      });
    while (!open_.empty() && ends(open_.back(), entry)) open_.pop_back();
    if (entry.style != kPlain) close_section(entry);
    // Progress tells what a diagnostic is about, and nothing about other lines.
    auto above = open_.rbegin();
    if (above != open_.rend() && above->style == kProgress && above->indent == entry.indent &&
        log_.severity(line) == Severity::kNone && entry.style == kPlain)
      ++above;
    const size_t parent = above == open_.rend() ? line : above->line;
    if (open_.size() == kMostOpenLines) open_.erase(open_.begin());
    open_.push_back(entry);
    return parent;
  }

 private:
  // A plain line heads only what is indented under it. Other styles also head their neighbours.
  static constexpr size_t kPlain = 0;
  static constexpr size_t kParagraph = 1;
  static constexpr size_t kProgress = 2;
  static constexpr size_t kUnderlined = 3;
  static constexpr size_t kFirstGroup = 256;  // below it stand the decorations

  struct Open {
    size_t line;
    size_t indent;
    size_t style = kPlain;
    size_t expiry = SIZE_MAX;
  };

  // A heading that stands apart outranks one among other lines.
  bool is_after_blank(size_t line) const { return line == 0 || log_.is_blank(line - 1); }

  static bool ends(const Open& open, const Open& next) {
    return open.indent > next.indent || (open.indent == next.indent && open.style == kPlain) ||
           next.line > open.expiry;
  }

  // As in reStructuredText, a style that has been seen before returns to its level. But an outer
  // heading is never more common than an inner one, so a line that merely recurs leaves those open.
  void close_section(const Open& next) {
    const auto is_closed = [&](const Open& open) {
      return open.style == next.style || next.style == kParagraph ||
             (next.style > kProgress && next.style < kFirstGroup) || open.style == kProgress ||
             (open.style >= kFirstGroup && next.style >= kFirstGroup &&
              (is_after_blank(next.line) || !is_after_blank(open.line)) &&
              log_.group_size(open.line) >= log_.group_size(next.line));
    };
    const auto earlier = std::ranges::find(open_, next.style, &Open::style);
    open_.erase(std::remove_if(earlier, open_.end(), is_closed), open_.end());
  }

  size_t next_filled(size_t line) const {
    const size_t end = std::min(log_.size(), line + 4);
    ++line;
    while (line < end && log_.is_blank(line)) ++line;
    return std::min(line, log_.size() - 1);
  }

  // Such lines stand out by a blank line, or by never coming in runs.
  bool recurs(size_t line, bool stands_apart) const {
    const Rhythm& rhythm = rhythms_[log_.group_of(line)];
    const size_t lines = log_.group_size(line);
    if (lines < 2 || !rhythm.varies || 2 * rhythm.after_itself >= lines) return false;
    return stands_apart || (lines >= 4 && rhythm.after_itself == 0);
  }

  void set_style(Open& entry, bool is_in_block) const {
    const size_t line = entry.line;
    const LineKind kind = log_.kind(line);
    if (kind == LineKind::kFrame || kind == LineKind::kDetail || kind == LineKind::kScript ||
        line + 1 == log_.size())
      return;
    const size_t next = next_filled(line);
    const bool stands_apart = is_after_blank(line);
    // These two spare reading most lines of a long log.
    if (log_.group_of(next) == log_.group_of(line) && log_.group_size(line) > 2) return;
    const bool is_entry = !stands_apart && kind == LineKind::kOther &&
                          log_.traits(line).machine_made &&
                          log_.group_size(line) > kMostOpenLines && !recurs(line, false);
    if (is_entry) return;
    const std::string_view text = log_.message(line);
    if (text.size() > kWidestHeading || is_bare_rule(text) || text.starts_with("##[")) return;
    const bool reports = log_.severity(line) != Severity::kNone || kind == LineKind::kTotal ||
                         kind == LineKind::kPass;
    // A test's verdict follows its output, and only the line that starts it heads any.
    const char decoration = kind == LineKind::kPass && text[0] == '-' ? 0 : decoration_of(text);
    if (!reports && !is_in_block && recurs(line, stands_apart)) {
      entry.style = kFirstGroup + log_.group_of(line);
      // Some runners align a title to the right of what it heads.
      if (stands_apart && next > line + 1) entry.indent = std::min(entry.indent, log_.indent(next));
    } else if (decoration != 0) {
      entry.style = static_cast<unsigned char>(decoration);
    } else if (log_.kind(line + 1) != LineKind::kDetail && is_bare_rule(log_.message(line + 1)) &&
               !reports) {
      entry.style = kUnderlined;
      entry.indent = std::min(entry.indent, log_.indent(line + 1));
    } else if (kind == LineKind::kProgress) {
      entry.style = kProgress;
      entry.expiry = line + kReachOfProgress;
      entry.indent = std::min(entry.indent, log_.indent(next));
    } else if (stands_apart && !is_in_block && !log_.is_routine(line)) {
      entry.style = kParagraph;
    }
  }

  const TemplatedLog& log_;
  std::vector<Rhythm> rhythms_;
  std::vector<Open> open_;
};

}  // namespace

Headings::Headings(const TemplatedLog& log, std::span<const DiagnosticBlock> blocks)
    : log_(log), parents_(log.size()) {
  OutlineReader reader(log);
  for (uint32_t line = 0; line < log.size(); ++line) {
    const bool step = starts_step(log, line);
    if (step) steps_.push_back(line);
    if (!blocks.empty() && blocks[0].lines.end <= line) blocks = blocks.subspan(1);
    const bool is_in_block = !blocks.empty() && blocks[0].headline < line && !log.is_blank(line);
    size_t above = reader.read(line, step, is_in_block);
    if (is_in_block && (above == line || above < blocks[0].headline)) above = blocks[0].headline;
    parents_[line] = static_cast<uint32_t>(above);
  }
}

std::vector<size_t> Headings::of(size_t line) const {
  std::vector<size_t> found;
  for (auto above = parent(line); above && found.size() < kMostHeadings; above = parent(*above)) {
    // Two kinds of heading that take turns seem to head each other, all the way up.
    const auto is_sibling = [&](size_t other) {
      return log_.group_of(other) == log_.group_of(*above) &&
             log_.indent(other) == log_.indent(*above);
    };
    if (is_sibling(line) || std::ranges::any_of(found, is_sibling)) break;
    found.push_back(*above);
  }
  const auto later_step = std::ranges::upper_bound(steps_, line);
  if (later_step != steps_.begin() && later_step[-1] < (found.empty() ? line : found.back()))
    found.push_back(later_step[-1]);
  return found;
}

std::vector<text::LineRange> Headings::failed_steps() const {
  // A step's own report is among its last lines. An earlier one may be about a process within it.
  constexpr size_t kMostLinesAfterReport = 6;
  std::vector<text::LineRange> failed;
  bool found_cause = false;
  for (size_t step = 0, begin = 0; step <= steps_.size(); ++step) {
    const size_t end = step < steps_.size() ? steps_[step] : log_.size();
    size_t flagged_end = 0;   // after its last line that the service itself calls an error
    size_t reported_end = 0;  // after its last exit status, if that is a failure
    size_t failures = 0;
    for (size_t line = begin; line < end; ++line) {
      if (log_.severity(line) == Severity::kError && log_[line].starts_with("##[error]"))
        flagged_end = line + 1;
      const ExitReport report = log_.traits(line).exit;
      if (report != ExitReport::kNone) reported_end = report == ExitReport::kFailure ? line + 1 : 0;
      failures += report == ExitReport::kFailure ? 1 : 0;
    }
    // The job's closing verdict repeats an earlier step's, and says nothing about the last step.
    const bool is_whole_log = end - begin == log_.size();
    if (is_whole_log ? flagged_end == 0 : end == log_.size() && found_cause && failures == 1)
      reported_end = 0;
    found_cause = found_cause || flagged_end > 0 ||
                  (reported_end > 0 && end - reported_end <= kMostLinesAfterReport);
    if (flagged_end + reported_end > 0)
      failed.push_back({begin, std::max(flagged_end, reported_end)});
    begin = end;
  }
  return failed;
}

}  // namespace ctxfold::fold
