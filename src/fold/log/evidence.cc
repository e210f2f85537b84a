#include "fold/log/evidence.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "fold/log/blocks.h"
#include "fold/rows.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::fold {
namespace {

using text::LineRange;

// Budgets at balanced strength.
constexpr size_t kFailureTokens = 6000;  // errors, where the command failed
constexpr size_t kErrorTokens = 3000;    // errors, where it did not
constexpr size_t kTroubleTokens = 600;
constexpr size_t kWarningTokens = 300;
constexpr size_t kQueryTokens = 700;
constexpr size_t kEndingTokens = 500;
constexpr size_t kSampleTokens = 700;

constexpr size_t kMostTotals = 12;
constexpr size_t kEndingLines = 24;
constexpr size_t kContextLines = 2;
constexpr size_t kBlockHeadLines = 8;
constexpr size_t kBlockTailLines = 3;
constexpr size_t kLongestBlock = 100;
constexpr size_t kBlocksPerTemplate = 3;
constexpr size_t kMostBlocksRanked = 400;
constexpr size_t kMostQueryMatches = 20;

class Selector {
 public:
  Selector(const TemplatedLog& log, const Request& request) : log_(log), request_(request) {
    selection_.shown.resize(log.size());
  }

  LogSelection select() && {
    const std::vector<DiagnosticBlock> blocks = find_diagnostic_blocks(log_);
    const size_t ending = find_ending();
    take_totals();
    allow(kEndingTokens);
    take({0, std::min(kContextLines, log_.size())}, Shown::kAsSample);
    take({log_.size() - std::min(kBlockTailLines, log_.size()), log_.size()}, Shown::kAsSample);
    take_ending(ending);
    take_errors(rank(blocks, Severity::kError, ending));
    take_headlines(rank(blocks, Severity::kTrouble, ending),
                   request_.failed ? 2 * kTroubleTokens : kTroubleTokens);
    take_headlines(rank(blocks, Severity::kWarning, ending), kWarningTokens);
    take_query_matches();
    take_sample();
    return std::move(selection_);
  }

 private:
  struct Ranking {
    std::vector<DiagnosticBlock> novel;    // the first few of each template
    std::vector<DiagnosticBlock> similar;  // further ones, which differ in names or numbers
  };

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

  // Where the run ended. A CI service goes on to log its clean-up after the step that failed.
  size_t find_ending() const {
    for (size_t line = log_.size(); line > 0; --line) {
      const bool is_error = log_.traits(line - 1).severity == Severity::kError;
      if (is_error && log_[line - 1].starts_with("##[error]")) return line;
    }
    return log_.size();
  }

  void take_totals() {
    size_t totals = 0;
    size_t failing = 0;
    for (size_t line = log_.size(); line-- > 0;) {
      if (log_.kind(line) != LineKind::kTotal) continue;
      const bool fails = log_.traits(line).severity >= Severity::kTrouble;
      if ((fails ? failing : totals)++ < kMostTotals) protect(line);
    }
  }

  // The last words of a failed command are evidence whatever they say.
  void take_ending(size_t ending) {
    size_t lines_left = request_.failed ? kEndingLines : kEndingLines / 3;
    const size_t earliest = ending - std::min(ending, 2 * kEndingLines);
    for (size_t line = ending; line > earliest && lines_left > 0; --line) {
      if (log_.is_routine(line - 1)) continue;
      if (!take(line - 1, request_.failed ? Shown::kAsEvidence : Shown::kAsSample)) continue;
      if (log_.kind(line - 1) != LineKind::kBlank) --lines_left;
    }
  }

  // The first error is often the cause and the last ones the runner's summary, so blocks are ranked
  // from both ends inwards. Exact repeats are dropped.
  Ranking rank(const std::vector<DiagnosticBlock>& blocks, Severity severity, size_t ending) const {
    std::vector<const DiagnosticBlock*> before;
    std::vector<const DiagnosticBlock*> order;
    for (const DiagnosticBlock& block : blocks) {
      if (block.severity == severity) (block.headline < ending ? before : order).push_back(&block);
    }
    const auto after_ending = static_cast<std::ptrdiff_t>(order.size());
    for (size_t i = 0; i < before.size(); ++i)
      order.push_back(before[i % 2 == 0 ? i / 2 : before.size() - 1 - i / 2]);
    std::rotate(order.begin(), order.begin() + after_ending, order.end());

    Ranking ranking;
    std::vector<uint8_t> uses(log_.template_count());
    boost::unordered_flat_set<uint64_t> seen;
    for (const DiagnosticBlock* block : order) {
      uint8_t& used = uses[log_.template_of(block->headline)];
      auto& list = used < kBlocksPerTemplate ? ranking.novel : ranking.similar;
      if (list.size() == kMostBlocksRanked || !seen.insert(fingerprint(*block)).second) continue;
      list.push_back(*block);
      if (used < kBlocksPerTemplate) ++used;
    }
    std::ranges::sort(ranking.similar, {}, &DiagnosticBlock::headline);
    return ranking;
  }

  uint64_t fingerprint(const DiagnosticBlock& block) const {
    uint64_t sum = 0;
    const size_t end = std::min(block.lines.end, block.headline + kLongestBlock);
    for (size_t line = block.headline; line < end; ++line)
      sum = text::quick_hash(message_of(log_[line]), sum);
    return sum;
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

  void take_whole(const DiagnosticBlock& block) {
    if (selection_.shown[block.headline] == Shown::kNo) return;
    const LineRange lines = block.lines;
    const size_t head = lines.size() <= kLongestBlock ? lines.size() : kLongestBlock * 3 / 4;
    take({lines.begin, lines.begin + head}, Shown::kAsEvidence);
    if (head < lines.size()) take({lines.end - kLongestBlock / 4, lines.end}, Shown::kAsEvidence);
  }

  void take_errors(const Ranking& errors) {
    const size_t budget = request_.failed ? kFailureTokens : kErrorTokens;
    for (size_t i = 0; i < std::min<size_t>(2, errors.novel.size()); ++i)
      protect(errors.novel[i].headline);
    // Breadth first, with a share held back so that the leading blocks can be shown whole.
    allow(budget * 3 / 5);
    for (const DiagnosticBlock& block : errors.novel) take_gist(block);
    for (const DiagnosticBlock& block : errors.similar) take(block.headline, Shown::kAsEvidence);
    tokens_left_ += request_.scaled(budget * 2 / 5);
    for (const DiagnosticBlock& block : errors.novel) take_whole(block);
    for (const DiagnosticBlock& block : errors.novel) {
      if (selection_.shown[block.headline] != Shown::kNo) take_context(block.lines);
    }
    for (const DiagnosticBlock& block : errors.similar) take_gist(block);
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
      if ((kind != LineKind::kOther && kind != LineKind::kTotal) || count == kRowsPerGroup)
        continue;
      ++count;
      rows.push_back({.shape = log_.group_of(line)});
      lines.push_back(line);
    }
    // Where errors explain the failure, the rest is only for orientation.
    const bool explained = request_.failed && selection_.protected_lines.size() > 1;
    const size_t ceiling = request_.settings.max_log_lines.value_or(
        request_.scaled(explained ? kSampleLines / 3 : kSampleLines));
    const Selection sample = select_rows(rows, ceiling);
    allow(kSampleTokens * ceiling / kSampleLines);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (sample.kept[i]) take(lines[i], Shown::kAsSample);
    }
    selection_.trace = text::concat("templates=", log_.template_count(), ' ', sample.trace);
  }

  const TemplatedLog& log_;
  const Request& request_;
  LogSelection selection_;
  size_t tokens_left_ = 0;
};

}  // namespace

LogSelection select_evidence(const TemplatedLog& log, const Request& request) {
  return Selector(log, request).select();
}

}  // namespace ctxfold::fold
