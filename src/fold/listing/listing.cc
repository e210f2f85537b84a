// Any other lines: a listing, a history, help, a report. They are an answer, and arrive whole
// or as the host cuts them. In place of a mere glimpse, both ends stay, and the lines that stand
// out between them.
#include "fold/log/selection.h"
#include "fold/strategy.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kFewestListedLines = 4;

template <typename Holds>
bool is_seldom(const TemplatedLog& log, Holds holds) {
  size_t lines = 0;
  for (size_t line = 0; line < log.size(); ++line) lines += holds(line) ? 1 : 0;
  return 20 * lines < log.size();
}

void take_unusual_entries(LineSelection& selection, size_t tokens_each) {
  const TemplatedLog& log = selection.log();
  selection.allow(tokens_each);
  for (const uint32_t line : selection.outliers()) selection.take(line, Shown::kAsSample);
  selection.allow(tokens_each);
  for (size_t line = 0; line < log.size(); ++line) {
    if (log.severity(line) == Severity::kError) selection.take(line, Shown::kAsSample);
  }
  // Where many lines differ none is rare, and a longer start reads better than scattered lines.
  if (!is_seldom(log, [&](size_t line) { return log.group_size(line) < 4; })) return;
  selection.allow(tokens_each);
  selection.take_rare_lines([](size_t) { return true; });
}

class Listing final : public Content {
 public:
  Listing(const Document& document, const Request& request)
      : document_(document), request_(request) {}

  std::optional<Draft> lossless() override {
    Draft draft = state_repeats_once(document_, LinesOf::kListing);
    const Piece& first = draft.pieces().front();
    // The CRs at its line ends may be what the agent wants to know about a text.
    const bool is_same = draft.pieces().size() == 1 && first.kind == Piece::Kind::kKept;
    return is_same && !document_.was_drawn() ? std::nullopt : std::optional(std::move(draft));
  }
  bool round_trips(std::string_view view) override { return repeats_round_trip(document_, view); }

  std::optional<Draft> lossy() override {
    const bool may_gain = request_.folds_answers() ? request_.is_cut() : request_.cut_costs_a_turn;
    if (!may_gain || document_.size() < kFewestListedLines) return std::nullopt;
    const TemplatedLog log(document_);
    LineSelection selection(log, request_);
    if (!request_.folds_answers()) selection.require_all_but({});
    // A twelfth of the rest of the view, if a token is three bytes.
    const size_t share = selection.bytes_left() / 36;
    selection.allow(2 * share);
    for (size_t end = log.size(); end > 0; --end) {
      if (!selection.take(end - 1, Shown::kAsEvidence)) break;
    }
    selection.allow(3 * share);
    selection.take({0, log.size()}, Shown::kAsEvidence);
    selection.allow(2 * share);
    selection.take_matches(log.size() / 4);
    // Blank lines set apart longer entries, such as commits, of which single lines say little.
    if (is_seldom(log, [&](size_t line) { return log.is_blank(line); }))
      take_unusual_entries(selection, share);
    selection.allow(SIZE_MAX);
    selection.take({0, log.size()}, Shown::kAsEvidence);
    return draft_of(selection);
  }

 private:
  const Document& document_;
  const Request& request_;
};

}  // namespace

std::unique_ptr<Content> recognise_listing(const Document& document, const Request& request) {
  return std::make_unique<Listing>(document, request);
}

}  // namespace ctxfold::fold
