// Decides whether a view may be sent.
#pragma once

#include <optional>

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
  size_t max_view_lines = 1'990;
  // Any saving will do: the user has set a minimum of their own.
  bool any_saving = false;
  bool allow_lossless = true;
  bool allow_lossy = true;
  // A file was read, so only sure data may be folded.
  bool data_only = false;
};

// Whether lines may be dropped from an output that the host would send whole.
bool may_drop_lines(const Content& content, const Request& request);

// Whether the draft accounts for every line and shows each protected one.
bool keeps_evidence(const Document& document, const Draft& draft);

// Whether going from `before` to `after` tokens is worth a marker, and for a lossy view the risk
// that the model spends a turn on retrieval.
bool saves_enough(const Gate& gate, size_t before, size_t after, bool lossy);

// Whether a view is better than the host's cut, which hides lines too and blindly: it costs no
// more, or it replaces a mere preview, which would cost the model a turn.
bool beats_cut(const Gate& gate, const Request& request, size_t tokens);

// Smaller outputs are not worth a look.
size_t fewest_bytes_worth_folding(bool any_saving);

}  // namespace ctxfold::fold
