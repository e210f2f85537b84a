// A receipt lets a caller say what it really sent. It holds all of a view but its text, so the view
// can be taken up again where the ledger has lost it.
#pragma once

#include <string>
#include <vector>

#include "ctxfold/conversation.h"
#include "history/transcript.h"

namespace ctxfold::engine {

Replacement replacement_for(const history::Transcript& transcript, const history::Result& result,
                            bool with_receipt);

// The request that the transcript's views make.
SentRequest as_sent(const history::Transcript& transcript);

// The changes that make the transcript's views those of `sent`. A view is left out if its receipt
// is damaged, or the host has since changed its text or what it points at. One without a
// receipt is taken up if its hash is that of the host's text.
std::vector<history::Change> changes_to_match(const history::Transcript& transcript,
                                              const SentRequest& sent);

}  // namespace ctxfold::engine
