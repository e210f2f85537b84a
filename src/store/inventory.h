// The store as its owner sees it: what is there, and erasing it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

namespace ctxfold::store {

// Everything, unless narrowed. An original must meet each condition that is given.
struct Selection {
  std::string hash;
  std::optional<std::string> conversation;
  int64_t unused_since = INT64_MAX;  // Unix time in milliseconds
};

struct Listed {
  std::string hash, tool, strategy;
  std::string conversation;  // the one that used it last
  size_t bytes = 0;
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  int64_t used_at = 0;
};

size_t count_originals(Database& database);

// The most recently used first. Expired originals are listed until they are erased.
std::vector<Listed> list_originals(Database& database, const Selection& selection);

// Erases these originals whoever holds them, and with them their holders' ledgers, which may quote
// them.
void erase_originals(Database& database, const std::vector<Listed>& originals);
// Erases every original, ledger and conversation. The counts stay.
void erase_content(Database& database);
// Takes erased text out of the files. False if another process is reading, and so keeps some in
// the write-ahead log for now.
bool scrub(Database& database);

// What the host would have sent in place of a view. Empty if the original is gone.
std::optional<size_t> tokens_before_folding(Database& database, std::string_view hash);

}  // namespace ctxfold::store
