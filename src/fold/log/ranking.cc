#include "fold/log/ranking.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "text/digest.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostBlocksRanked = 400;

uint64_t fingerprint(const TemplatedLog& log, const DiagnosticBlock& block) {
  uint64_t sum = 0;
  const size_t end = std::min(block.lines.end, block.headline + kLongestBlock);
  for (size_t line = block.headline; line < end; ++line)
    sum = text::quick_hash(message_of(log[line]), sum);
  return sum;
}

}  // namespace

Ranking rank_blocks(const TemplatedLog& log, const std::vector<const DiagnosticBlock*>& chosen) {
  Ranking ranking;
  std::vector<uint8_t> uses(log.template_count());
  boost::unordered_flat_set<uint64_t> seen;
  for (size_t first = 0, last = chosen.size(), turn = 0; first < last; ++turn) {
    const DiagnosticBlock& block = turn % 3 == 0 ? *chosen[first++] : *chosen[--last];
    uint8_t& used = uses[log.template_of(block.headline)];
    auto& list = used < kBlocksPerTemplate ? ranking.novel : ranking.similar;
    if (list.size() == kMostBlocksRanked || !seen.insert(fingerprint(log, block)).second) continue;
    list.push_back(block);
    if (used < kBlocksPerTemplate) ++used;
  }
  std::ranges::sort(ranking.similar, {}, &DiagnosticBlock::headline);
  return ranking;
}

}  // namespace ctxfold::fold
