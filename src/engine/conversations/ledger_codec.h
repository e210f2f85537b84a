// The form in which decisions are stored. docs/store-format.md describes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "history/view.h"

namespace ctxfold::engine {

// All that was decided while the tool results ended at one chain value.
struct LedgerEntry {
  size_t messages = 0;  // the history's length at the last of those requests
  std::vector<history::Change> changes;
};

std::string encode(const LedgerEntry& entry);
// Damaged bytes read as a request in which nothing was changed.
LedgerEntry decode_ledger_entry(std::string_view bytes);

// A fold on arrival: its view, hash, strategy and rule.
std::string encode(const Folded& folded);
// Damaged bytes read as an output that went unchanged.
Folded decode_arrival(std::string_view bytes);

}  // namespace ctxfold::engine
