#include "fold/log/log.h"

#include <algorithm>

#include "fold/log/evidence.h"
#include "fold/log/templates.h"
#include "fold/render.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kGapBytes = 60;  // a gap's mark would cost about as much as this

class Log final : public Content {
 public:
  Log(const Document& document, const Request& request, const LogPrefix& prefix, bool is_data)
      : document_(document), request_(request), prefix_(prefix), is_data_(is_data) {}

  std::optional<Draft> lossless() override {
    Draft draft;
    draft.note(prefix_.note(false));
    for (size_t line = 0, end = 0; line < document_.size(); line = end) {
      for (end = line + 1; end < document_.size() && document_[end] == document_[line];) ++end;
      if ((end - line - 1) * (document_[line].size() + 1) <= kGapBytes) continue;
      draft.keep(line + 1, prefix_.literal().size());
      draft.repeat(end);
    }
    draft.keep(document_.size(), prefix_.literal().size());
    return draft;
  }

  bool round_trips(std::string_view view) override {
    if (!prefix_.literal().empty()) view.remove_prefix(view.find('\n') + 1);
    const std::string expanded = expand_repeats(view);
    const text::Lines lines(expanded);
    if (lines.size() != document_.size()) return false;
    for (size_t i = 0; i < lines.size(); ++i) {
      std::string_view line = document_[i];
      if (!text::consume(line, prefix_.literal()) || line != lines[i]) return false;
    }
    return true;
  }

  std::optional<Draft> lossy() override {
    const TemplatedLog log(document_, prefix_);
    LogSelection selection = select_evidence(log, request_);
    group_sizes_.resize(log.group_count());
    Draft draft;
    draft.note(prefix_.note(true));
    for (size_t line = 0; line < log.size(); line = draft.position()) {
      size_t end = line;
      size_t bytes = 0;
      for (; end < log.size() && selection.shown[end] == Shown::kNo; ++end) {
        if (bytes <= kGapBytes) bytes += log[end].size() + 1;
      }
      if (bytes > kGapBytes) {
        draft.gap(end, describe(log, {line, end}));
        continue;
      }
      for (size_t next = line; next < std::max(end, line + 1); ++next) {
        const size_t widest = widest_line(selection.shown[next]);
        const size_t skip = prefix_.length_in(document_[next]);
        log[next].size() > widest + kGapBytes ? draft.clip(widest, skip)
                                              : draft.keep(next + 1, skip);
      }
    }
    draft.protected_lines = std::move(selection.protected_lines);
    draft.trace = std::move(selection.trace);
    return draft;
  }

  bool is_data() const override { return is_data_; }

 private:
  // Says what most of a gap is like, and whether errors are among its lines.
  std::string describe(const TemplatedLog& log, text::LineRange gap) {
    constexpr size_t kFewestToQuote = 8;
    constexpr size_t kQuotedBytes = 60;
    size_t errors = 0;
    size_t commonest = gap.begin;
    size_t most = 0;
    for (size_t line = gap.begin; line < gap.end; ++line) {
      errors += log.traits(line).severity == Severity::kError ? 1 : 0;
      if (log.kind(line) != LineKind::kBlank && ++group_sizes_[log.group_of(line)] > most) {
        most = group_sizes_[log.group_of(line)];
        commonest = line;
      }
    }
    for (size_t line = gap.begin; line < gap.end; ++line) group_sizes_[log.group_of(line)] = 0;
    std::string note;
    if (most >= kFewestToQuote && 3 * most >= gap.size()) {
      note =
          text::concat(most, " like \"",
                       text::abbreviate(text::trim(message_of(log[commonest])), kQuotedBytes), '"');
    }
    if (errors > 0) text::append(note, note.empty() ? "" : "; ", errors, " with error words");
    return note;
  }

  const Document& document_;
  const Request& request_;
  LogPrefix prefix_;
  bool is_data_;
  std::vector<uint32_t> group_sizes_;
};

// What a sample of lines says about the whole: the first and last ones, and some between.
struct Survey {
  size_t lines = 0;
  size_t machine_made = 0;
  size_t errors = 0;
  size_t totals = 0;
  size_t like_code = 0;
  size_t templates = 0;

  bool share_reaches(size_t percent) const { return 100 * machine_made >= percent * lines; }
};

bool looks_like_code(std::string_view line) {
  return line.ends_with(';') || line.ends_with('{') || line == "}" || line.starts_with("//") ||
         line.starts_with("* ") || line.starts_with("#define") || line.starts_with("#if") ||
         line.starts_with("#include");
}

Survey survey(const Document& document, const LogPrefix& prefix) {
  constexpr size_t kLinesAtEachEnd = 12;
  constexpr size_t kLinesBetween = 72;
  Survey found;
  std::vector<uint64_t> keys;
  const size_t stride = (document.size() / kLinesBetween) | 1;
  for (size_t line = 0; line < document.size();) {
    const size_t skip = prefix.length_in(document[line]);
    const std::string_view text = document[line].substr(skip);
    if (const LineTraits traits = classify_line(text); traits.kind != LineKind::kBlank) {
      ++found.lines;
      found.machine_made += traits.machine_made || skip > prefix.literal().size() ? 1 : 0;
      found.errors += traits.severity == Severity::kError ? 1 : 0;
      found.totals += traits.kind == LineKind::kTotal ? 1 : 0;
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

}  // namespace

std::unique_ptr<Content> recognise_log(const Document& document, const Request& request) {
  constexpr size_t kFewestLines = 4;
  constexpr size_t kFewestLinesOfUnknownForm = 150;
  if (document.size() < kFewestLines) return nullptr;
  const LogPrefix prefix(document);
  const Survey found = survey(document, prefix);
  if (found.lines == 0) return nullptr;
  const bool named_a_log = text::contains(request.command, ".log");
  const bool sure = found.share_reaches(60) ||
                    (named_a_log && (found.share_reaches(3) || 2 * found.templates <= found.lines));
  const bool reports = found.totals > 0 || (request.failed && found.errors > 0);
  const bool likely = found.share_reaches(reports ? 6 : 35);
  // An unknown runner still repeats itself, or fails at length.
  const bool repetitive = 4 * found.templates <= found.lines;
  const bool unknown_runner = (document.size() >= kFewestLinesOfUnknownForm &&
                               (repetitive || (request.failed && reports))) ||
                              (found.templates <= 2 && repetitive);
  const bool is_code = 3 * found.like_code >= found.lines && !request.failed;
  if (!sure && (is_code || (!likely && !unknown_runner))) return nullptr;
  return std::make_unique<Log>(document, request, prefix, sure);
}

}  // namespace ctxfold::fold
