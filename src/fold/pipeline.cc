#include "fold/pipeline.h"

#include <algorithm>
#include <exception>

#include "fold/render.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::fold {
namespace {

constexpr std::string_view kTypicalHash = "3f9a61c07be24d58a1c6e09f";

// Picks the best view that the gate allows for one recognised document.
class ViewChooser {
 public:
  ViewChooser(std::string_view strategy, std::string_view original, std::string_view instructions,
              const Document& document, const Gate& gate)
      : document_(document), gate_(gate) {
    best_ = {
        .reason = "small_saving", .strategy = strategy, .instructions = std::string(instructions)};
    best_.tokens_before = gate.host_tokens ? *gate.host_tokens : text::estimate_tokens(original);
    best_.tokens_after = best_.tokens_before;
  }

  Outcome run(Content& content) && {
    if (gate_.allow_lossless) consider(content, content.lossless(), false);
    if (gate_.allow_lossy) consider(content, content.lossy(), true);
    return std::move(best_);
  }

 private:
  void consider(Content& content, const std::optional<Draft>& draft, bool lossy) {
    if (!draft) return;
    if (!keeps_evidence(document_, *draft)) return refuse();
    if (least_bytes(*draft) > gate_.max_view_bytes) return;
    Outcome candidate = best_;
    candidate.reason = "folded";
    candidate.lossy = lossy;
    candidate.trace = draft->trace;
    candidate.summary =
        text::concat(candidate.strategy, " of ", text::counted(document_.size(), "line"),
                     lossy ? ", folded" : ", nothing hidden");
    const std::string rendered = render(document_, *draft);
    candidate.body = rendered + draft->marker_comment;
    const std::string view = candidate.view(kTypicalHash);
    candidate.tokens_after = text::estimate_tokens(view);
    if (view.size() > gate_.max_view_bytes || text::count_lines(view) > gate_.max_view_lines)
      return;
    // A lossy view has to beat the lossless one by as much as it would have to beat the original.
    if (!saves_enough(gate_, best_.tokens_after, candidate.tokens_after, lossy)) return;
    if (!(lossy ? content.well_formed(rendered) : content.round_trips(rendered))) return refuse();
    best_ = std::move(candidate);
  }

  // Spares rendering a view that cannot fit.
  size_t least_bytes(const Draft& draft) const {
    size_t bytes = 0;
    for (const Piece& piece : draft.pieces()) {
      bytes += piece.text.size();
      if (piece.kind != Piece::Kind::kKept) continue;
      const size_t whole = document_.lines().slice(piece.lines).size();
      bytes += whole - std::min(whole, piece.skip * piece.lines.size());
    }
    return bytes;
  }

  void refuse() {
    if (!best_.folded()) best_.reason = "unsafe_view";
  }

  const Document& document_;
  const Gate& gate_;
  Outcome best_;
};

}  // namespace

std::string Outcome::view(std::string_view hash, MarkerStyle style) const {
  return text::concat(body, write_marker(summary, hash, style), instructions.empty() ? "" : "\n\n",
                      instructions);
}

Outcome Pipeline::fold(std::string_view original, const Request& request, const Gate& gate,
                       CircuitBreaker::Time now) {
  const size_t end = find_appended_instructions(original);
  const Document document(original.substr(0, end));
  for (const Strategy& strategy : strategies_) {
    if (document.size() == 0 || (gate.data_only && !strategy.may_be_data)) continue;
    try {
      const std::unique_ptr<Content> content = strategy.recognise(document, request);
      if (!content) continue;
      if (gate.data_only && !content->is_data())
        return {.reason = "exact_read", .strategy = strategy.name};
      if (breaker_.is_open(strategy.name, now))
        return {.reason = "circuit_open", .strategy = strategy.name};
      Outcome outcome =
          ViewChooser(strategy.name, original, original.substr(end), document, gate).run(*content);
      breaker_.succeeded(strategy.name);
      return outcome;
    } catch (const std::exception&) {
      breaker_.failed(strategy.name, now);
      return {.reason = "strategy_error", .strategy = strategy.name};
    }
  }
  return {.reason = gate.data_only ? "exact_read" : "unknown_content"};
}

}  // namespace ctxfold::fold
