#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "engine/store_handle.h"
#include "history/transcript.h"
#include "text/json.h"

namespace ctxfold::engine {

// All that was decided while the tool results ended at one chain value.
struct LedgerEntry {
  size_t messages = 0;  // the history's length at the last of those requests
  std::vector<history::Change> changes;
};

// Stored JSON may hold any bytes. Throws if it is damaged.
text::Json parse_exactly(std::string_view bytes);

// A receipt lets a caller say what it really sent. It is a ledger entry with all of a view but its
// text, so the view can be taken up again where the ledger has lost it.
Replacement replacement_for(const history::Transcript& transcript, const history::Result& result,
                            bool with_receipt);

// The request that the transcript's views make, as far as its first `messages`.
SentRequest as_sent(const history::Transcript& transcript, size_t messages);

// The changes that make the transcript's views those of `sent`. A view is left out if its receipt
// is damaged, or the host has since changed its text or what it points at. One without a
// receipt is taken up if its hash is that of the host's text.
std::vector<history::Change> changes_to_match(const history::Transcript& transcript,
                                              const SentRequest& sent);

// The bytes that one conversation has been told to send, as the store keeps them. An entry that
// another conversation wrote is copied when it is read, so that a fork outlives its source.
class Ledger {
 public:
  Ledger(const std::string& conversation, StoreHandle& store)
      : conversation_(conversation), store_(store) {}

  // What was decided while the tool results ended at `chain`.
  std::optional<LedgerEntry> read(const std::string& chain);
  void write(const std::string& chain, const LedgerEntry& entry);

  // Only these records say that a text is a view, and only for the call that it was made for: an
  // agent may print an old view.
  void record_view(std::string_view call_id, std::string_view view, std::string_view hash);
  // The hash of its original; empty if the text is no view.
  std::string original_behind(std::string_view call_id, std::string_view text);

  // For a host that stores the planner's view in place of a result.
  void record_planned(const history::Result& result);
  // Set if `text` is such a view. Where that has pointers, this is the text that the planner was
  // given. Otherwise it is empty, and the text is the stored original.
  std::optional<std::string> planned_from(std::string_view call_id, std::string_view text);

  std::optional<std::string> read_bytes(const std::string& key);
  void write_bytes(const std::string& key, std::string_view bytes);

 private:
  std::string scope_of(std::string_view call_id) const;
  std::optional<std::string> read_view(std::string_view scope, std::string_view text);

  const std::string& conversation_;
  StoreHandle& store_;
};

}  // namespace ctxfold::engine
