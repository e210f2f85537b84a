#include "fold/gate.h"

#include <algorithm>

namespace ctxfold::fold {
namespace {

constexpr size_t kMarkerBytes = 100;
constexpr size_t kFewestLosslessTokens = 25;
constexpr double kLeastLosslessShare = 0.04;
// A retrieval costs a turn: the cached context again (some 4,000 token prices) and what it returns.
// Saved tokens are worth about four prices each over a conversation, so 400 of them cover a
// retrieval after one fold in four.
constexpr size_t kFewestLossyTokens = 400;
constexpr double kLeastLossyShare = 0.2;

}  // namespace

bool may_drop_lines(const Content& content, const Request& request) {
  return request.folds_answers() || content.is_capped() ||
         ((request.purpose != calls::Purpose::kAnswer || request.is_cut()) && content.is_noise());
}

bool keeps_evidence(const Document& document, const Draft& draft) {
  if (draft.position() != document.size()) return false;
  const std::vector<Piece>& pieces = draft.pieces();
  return std::ranges::all_of(draft.protected_lines, [&](size_t line) {
    const auto piece =
        std::ranges::upper_bound(pieces, line, {}, [](const Piece& p) { return p.lines.end; });
    return piece != pieces.end() && piece->kind != Piece::Kind::kGap;
  });
}

bool saves_enough(const Gate& gate, size_t before, size_t after, bool lossy) {
  if (after >= before) return false;
  if (gate.any_saving) return true;
  const size_t saved = before - after;
  const double share = static_cast<double>(saved) / static_cast<double>(before);
  return lossy ? saved >= kFewestLossyTokens && share >= kLeastLossyShare
               : saved >= kFewestLosslessTokens && share >= kLeastLosslessShare;
}

bool beats_cut(const Gate& gate, const Request& request, size_t tokens) {
  constexpr size_t kTokensWorthATurn = 1'000;
  if (!gate.host_tokens) return false;
  if (request.host_previews) return tokens <= *gate.host_tokens + kTokensWorthATurn;
  return tokens < *gate.host_tokens;
}

size_t fewest_bytes_worth_folding(bool any_saving) {
  constexpr size_t kSmallestOutput = 600;
  return any_saving ? kMarkerBytes : kSmallestOutput;
}

}  // namespace ctxfold::fold
