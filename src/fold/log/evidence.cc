#include "fold/log/evidence.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "fold/log/ranking.h"
#include "fold/log/steps.h"
#include "fold/rows.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::fold {
namespace {

using text::LineRange;

// Budgets at balanced strength.
constexpr size_t kFailureTokens = 5200;  // errors, where the run failed
constexpr size_t kErrorTokens = 2500;    // errors, where it did not
constexpr size_t kTroubleTokens = 700;
constexpr size_t kWarningTokens = 250;
constexpr size_t kQueryTokens = 500;
constexpr size_t kEndingTokens = 1100;
constexpr size_t kSampleTokens = 700;

constexpr size_t kMostTotals = 12;
constexpr size_t kEndingLines = 36;
constexpr size_t kContextLines = 2;
constexpr size_t kBlockHeadLines = 8;
constexpr size_t kBlockTailLines = 3;
constexpr size_t kBlocksShownWhole = 6;  // further ones get a quarter of that length
constexpr size_t kMostQueryMatches = 20;

class Selector {
 public:
  Selector(const TemplatedLog& log, const Request& request)
      : log_(log), request_(request), focus_(find_failed_steps(log)) {
    selection_.shown.resize(log.size());
    failed_ = request.failed || !focus_.empty();
  }

  LogSelection select() && {
    const std::vector<DiagnosticBlock> blocks = find_diagnostic_blocks(log_);
    allow(kWarningTokens);
    take_frame();
    if (focus_.empty()) focus_.push_back({0, log_.size()});
    take_totals();
    allow(kEndingTokens);
    take_ending(focus_.front());
    if (focus_.size() > 1) allow(kEndingTokens / 2);
    take_ending(focus_.back());
    take_errors(rank(blocks, Severity::kError, true));
    take_headlines(rank(blocks, Severity::kError, false), kTroubleTokens);
    take_headlines(rank(blocks, Severity::kTrouble, true),
                   failed_ && !explained_ ? 3 * kTroubleTokens : kTroubleTokens);
    take_headlines(rank(blocks, Severity::kWarning, true), kWarningTokens);
    take_query_matches();
    take_sample();
    return std::move(selection_);
  }

 private:
  void allow(size_t tokens) { tokens_left_ = request_.scaled(tokens); }

  bool take(size_t line, Shown how) {
    if (selection_.shown[line] >= how) return true;
    const size_t tokens = text::estimate_tokens(log_[line].substr(0, widest_line(how))) + 1;
    if (tokens > tokens_left_) return false;
    tokens_left_ -= tokens;
    selection_.shown[line] = how;
    return true;
  }

  void take(LineRange lines, Shown how) {
    for (size_t line = lines.begin; line < lines.end; ++line) {
      if (!take(line, how)) return;
    }
  }

  void protect(size_t line) {
    selection_.shown[line] = Shown::kAsEvidence;
    selection_.protected_lines.push_back(line);
  }

  void take_context(LineRange lines) {
    const size_t end = std::min(lines.end + kContextLines, log_.size());
    for (size_t line = lines.begin - std::min(lines.begin, kContextLines); line < end; ++line) {
      const bool inside = line >= lines.begin && line < lines.end;
      if (!inside && !log_.is_routine(line) && log_.kind(line) != LineKind::kBlank)
        take(line, Shown::kAsSample);
    }
  }

  bool in_focus(size_t line) const {
    const auto step = std::ranges::upper_bound(focus_, line, {}, &LineRange::end);
    return step != focus_.end() && step->begin <= line;
  }

  // Both ends of the log, and what a failed job and its steps were called and asked to run.
  void take_frame() {
    constexpr size_t kJobHeaderLines = 80;
    for (size_t line = 0; !focus_.empty() && line < std::min(kJobHeaderLines, log_.size());
         ++line) {
      if (log_[line].starts_with("Complete job name: ")) take(line, Shown::kAsSample);
    }
    for (const LineRange step : focus_) take(step.begin, Shown::kAsSample);
    const size_t lines = std::min(focus_.empty() ? kBlockTailLines : 1, log_.size());
    take({0, lines}, Shown::kAsSample);
    for (size_t line = log_.size() - lines; line < log_.size(); ++line) {
      selection_.shown[line] = std::max(selection_.shown[line], Shown::kAsSample);
    }
  }

  void take_totals() {
    size_t passing = 0;
    size_t failing = 0;
    for (size_t line = log_.size(); line-- > 0;) {
      if (log_.kind(line) != LineKind::kTotal) continue;
      const bool fails = log_.traits(line).severity >= Severity::kTrouble;
      if ((fails || in_focus(line)) && (fails ? failing : passing)++ < kMostTotals) protect(line);
    }
    // A pipe or a wrapper may have hidden the exit status.
    failed_ = failed_ || failing > 0;
  }

  // The last words of a failed command are evidence whatever they say.
  void take_ending(LineRange run) {
    size_t lines_left = failed_ ? kEndingLines : kEndingLines / 4;
    const size_t earliest =
        run.end - std::min(run.size(), failed_ ? 3 * kEndingLines : kEndingLines);
    for (size_t line = run.end; line > earliest && lines_left > 0; --line) {
      if (log_.is_routine(line - 1) || log_.kind(line - 1) == LineKind::kScript) continue;
      if (!take(line - 1, failed_ ? Shown::kAsEvidence : Shown::kAsSample)) continue;
      if (log_.kind(line - 1) != LineKind::kBlank) --lines_left;
    }
  }

  Ranking rank(const std::vector<DiagnosticBlock>& blocks, Severity severity, bool focused) const {
    std::vector<const DiagnosticBlock*> chosen;
    for (const DiagnosticBlock& block : blocks) {
      if (block.severity == severity && in_focus(block.headline) == focused)
        chosen.push_back(&block);
    }
    return rank_blocks(log_, chosen);
  }

  // The start and end of a block, and the errors within it.
  void take_gist(const DiagnosticBlock& block) {
    if (!take(block.headline, Shown::kAsEvidence)) return;
    const size_t head_end = std::min(block.lines.end, block.headline + kBlockHeadLines);
    take({block.lines.begin, head_end}, Shown::kAsEvidence);
    size_t errors = 0;
    for (size_t line = head_end; line < block.lines.end && errors < kBlockHeadLines; ++line) {
      const bool telling =
          log_.traits(line).severity == Severity::kError || log_[line].starts_with('>');
      if (telling && take(line, Shown::kAsEvidence)) ++errors;
    }
    if (log_.kind(block.lines.end - 1) == LineKind::kFrame) return;
    take({std::max(head_end, block.lines.end - std::min(block.lines.size(), kBlockTailLines)),
          block.lines.end},
         Shown::kAsEvidence);
  }

  void take_whole(const DiagnosticBlock& block, size_t longest) {
    if (selection_.shown[block.headline] == Shown::kNo) return;
    const LineRange lines = block.lines;
    const size_t head = lines.size() <= longest ? lines.size() : longest * 3 / 4;
    take({lines.begin, lines.begin + head}, Shown::kAsEvidence);
    if (head < lines.size()) take({lines.end - longest / 4, lines.end}, Shown::kAsEvidence);
  }

  void take_errors(const Ranking& errors) {
    const size_t budget = failed_ ? kFailureTokens : kErrorTokens;
    const std::vector<DiagnosticBlock>& novel = errors.novel;
    for (size_t i = 0; i < std::min<size_t>(2, novel.size()); ++i) protect(novel[i].headline);
    explained_ = failed_ && std::ranges::any_of(novel, [&](const DiagnosticBlock& block) {
                   return !log_[block.headline].starts_with("##[");
                 });
    // Breadth first, with a share held back so that the leading blocks can be shown whole.
    allow(budget * 3 / 5);
    for (const DiagnosticBlock& block : novel) take_gist(block);
    for (const DiagnosticBlock& block : errors.similar) take(block.headline, Shown::kAsEvidence);
    tokens_left_ += request_.scaled(budget * 2 / 5);
    for (const DiagnosticBlock& block : novel) take_whole(block, kLongestBlock / 4);
    for (size_t i = 0; i < std::min(kBlocksShownWhole, novel.size()); ++i) {
      if (selection_.shown[novel[i].headline] != Shown::kNo) take_context(novel[i].lines);
    }
    size_t long_blocks = 0;
    for (const DiagnosticBlock& block : novel) {
      if (block.lines.size() > kLongestBlock / 4 && long_blocks++ < kBlocksShownWhole)
        take_whole(block, kLongestBlock);
    }
    for (const DiagnosticBlock& block : errors.similar) take_gist(block);
    for (const DiagnosticBlock& block : novel) {
      if (selection_.shown[block.headline] != Shown::kNo) take_context(block.lines);
    }
  }

  void take_headlines(const Ranking& ranking, size_t budget) {
    allow(budget);
    boost::unordered_flat_set<uint32_t> templates;
    for (const DiagnosticBlock& block : ranking.novel) {
      if (templates.insert(log_.template_of(block.headline)).second)
        take(block.headline, Shown::kAsSample);
    }
    for (const DiagnosticBlock& block : ranking.novel) {
      if (selection_.shown[block.headline] != Shown::kNo || block.severity == Severity::kTrouble)
        take_gist(block);
    }
  }

  void take_query_matches() {
    if (request_.query.empty()) return;
    std::vector<uint64_t> hits(log_.size());
    for (size_t line = 0; line < log_.size(); ++line) hits[line] = request_.query.hits(log_[line]);
    const std::vector<bool> telling = text::telling_matches(hits, kMostQueryMatches);
    // A term that one line holds says more than one that twenty hold.
    const std::vector<bool> unique = text::telling_matches(hits, kBlocksPerTemplate);
    allow(kQueryTokens);
    for (const std::vector<bool>* matches : {&unique, &telling}) {
      for (size_t line = 0; line < log_.size(); ++line) {
        if ((*matches)[line]) take(line, Shown::kAsSample);
      }
    }
    for (size_t line = 0; line < log_.size(); ++line) {
      if (unique[line] && !log_.is_routine(line)) take_context({line, line + 1});
    }
  }

  void take_sample() {
    constexpr size_t kSampleLines = 24;
    constexpr size_t kRowsPerGroup = 64;
    std::vector<Row> rows;
    std::vector<size_t> lines;
    std::vector<uint8_t> seen(log_.group_count());
    for (size_t line = 0; line < log_.size(); ++line) {
      if (selection_.shown[line] != Shown::kNo) seen[log_.group_of(line)] = kRowsPerGroup;
    }
    for (size_t line = 0; line < log_.size(); ++line) {
      const LineKind kind = log_.kind(line);
      uint8_t& count = seen[log_.group_of(line)];
      if ((kind != LineKind::kOther && kind != LineKind::kTotal) || count == kRowsPerGroup ||
          !in_focus(line))
        continue;
      ++count;
      rows.push_back({.shape = log_.group_of(line)});
      lines.push_back(line);
    }
    // Where errors explain the failure, the rest is only for orientation.
    const size_t ceiling = request_.settings.max_log_lines.value_or(
        request_.scaled(explained_ ? kSampleLines / 6 : kSampleLines));
    const Selection sample = select_rows(rows, ceiling);
    allow(kSampleTokens * ceiling / kSampleLines);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (sample.kept[i]) take(lines[i], Shown::kAsSample);
    }
    selection_.trace = text::concat("templates=", log_.template_count(), ' ', sample.trace);
  }

  const TemplatedLog& log_;
  const Request& request_;
  std::vector<LineRange> focus_;  // the failed steps, or else the whole log
  bool failed_;
  bool explained_ = false;  // by an error of the program's own
  LogSelection selection_;
  size_t tokens_left_ = 0;
};

}  // namespace

LogSelection select_evidence(const TemplatedLog& log, const Request& request) {
  return Selector(log, request).select();
}

}  // namespace ctxfold::fold
