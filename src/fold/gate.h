// Decides whether a view may be sent.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fold/document.h"
#include "fold/draft.h"
#include "fold/request.h"
#include "fold/strategy.h"

namespace ctxfold::fold {

struct Gate {
  // What the host would send, if that is not the whole original.
  std::optional<size_t> host_tokens;
  // The host would cut a longer view.
  size_t max_view_bytes = 48'000;
  // Any saving will do: the user has set a minimum of their own.
  bool any_saving = false;
  bool allow_lossless = true;
  bool allow_lossy = true;
  // A file was read, so only sure data may be folded.
  bool data_only = false;
};

// Sets the request's `host_lines` and `cut_costs_a_turn`, from its `host_text`.
void describe_cut(const Document& document, std::string_view output, Request& request);

// Those of a request's `host_lines` that lie in a document or a section of it, in its own numbers.
std::vector<text::LineRange> host_lines_in(const Document& document, const Request& request);

inline bool overlaps(std::span<const text::LineRange> ranges, text::LineRange lines) {
  return std::ranges::any_of(
      ranges, [&](text::LineRange one) { return one.begin < lines.end && lines.begin < one.end; });
}

// Whether lines may be dropped from an output that the host would send whole.
bool may_drop_lines(const Content& content, const Request& request);

// The host alone is the floor: a line that it would show may go only if it is routine, or if the
// user asked for less. The draft must also account for every line.
bool keeps_the_floor(const Document& document, const Content& content, const Draft& draft,
                     const Request& request);

// Whether going from `before` to `after` tokens is worth a marker, and for a lossy view the risk
// that the model spends a turn on retrieval.
bool saves_enough(const Gate& gate, size_t before, size_t after, bool lossy);

// Whether a view is better than the host's cut, which hides lines too and blindly: it costs no
// more, or little more than a cut that would cost the model a turn.
bool beats_cut(const Gate& gate, const Request& request, size_t tokens);

// Smaller outputs are not worth a look.
size_t fewest_bytes_worth_folding(bool any_saving);

}  // namespace ctxfold::fold
