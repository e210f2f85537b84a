// The planner's view of the bill: what a token, a rewrite and a retrieval cost from here on.
#pragma once

#include "history/settings.h"
#include "history/staleness/liveness.h"
#include "history/transcript.h"
#include "models/meter.h"

namespace ctxfold::history {

// Whether a request of this size nears the host's own summary, or a higher price for each token.
bool window_is_filling(const models::Prices& prices, size_t window, double tokens);

// What a batch or a compaction adds to the bill of its own request. It takes out `removed` tokens,
// and the `cached` ones from its first change on are no longer read from the cache.
double outlay_of_cut(const models::Prices& prices, double cached, double removed);

// Whether the request is too large for the model.
bool overflows(const Transcript& transcript, const NextRequest& request);

// Whether the last request cannot have gone out as it stands now, since it would not have fit.
bool has_lost_views(const Transcript& transcript, const NextRequest& request);

// All costs are in uncached input tokens.
struct Costs {
  Costs(const Transcript& transcript, const Liveness& liveness, const NextRequest& request);

  // One more turn, and the text that it brings back of a result of this size.
  double retrieval_cost(size_t tokens) const;

  models::Prices prices;
  models::CacheEntries cache;
  double requests_to_come;
  double token_value;  // what is saved by not sending a token again
  double turn_cost;
  double retrieved_token_cost;
  bool window_is_filling;
  size_t first_uncached;  // the first message that has to be written to the cache in any case
};

}  // namespace ctxfold::history
