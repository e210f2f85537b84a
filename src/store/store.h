#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/archive.h"
#include "store/counts.h"

namespace ctxfold::store {

using Entry = OriginalInfo;

// Originals, the ledger and counts. A conversation holds the originals that it uses, and one that
// nobody holds is erased. Any call may throw Error, and then has changed nothing. Not synchronised.
class Store {
 public:
  virtual ~Store() = default;

  // Either all that `work` writes is committed, or none of it.
  virtual void atomically(const std::function<void()>& work) = 0;

  // `packed` is the original after pack(). Evicts the least recently used to stay within the caps.
  virtual void put(std::string_view conversation, const Entry& entry, size_t original_bytes,
                   std::string_view packed) = 0;
  // Without a conversation, any holder will do. A hit counts as use.
  virtual Lookup get(std::optional<std::string_view> conversation, std::string_view hash) = 0;
  // Lets a conversation hold an original from now on. False if it is gone.
  virtual bool hold(std::string_view conversation, std::string_view hash) = 0;
  // What was last sent in place of an original. Empty if the original is gone.
  virtual std::optional<std::string> last_view(std::string_view hash) = 0;
  // Records the entry's view, strategy, reason and tokens after, if the original is there.
  virtual void set_last_view(const Entry& entry) = 0;
  // What the host would have sent in place of a view. Empty if the original is gone.
  virtual std::optional<size_t> tokens_before_folding(std::string_view hash) = 0;

  // The decisions taken when a history ended at `chain`, by this conversation or else by any.
  struct Decisions {
    std::string bytes;
    bool own = false;
  };
  virtual std::optional<Decisions> read_ledger(std::string_view conversation,
                                               std::string_view chain) = 0;
  // The ledger counts toward the cap on bytes, where it goes a whole conversation at a time.
  virtual void write_ledger(std::string_view conversation, std::string_view chain,
                            std::string_view decisions) = 0;

  // Keeps a conversation's ledger and lineage for another TTL.
  virtual void touch(std::string_view conversation) = 0;
  // Does that for it and its relatives, and counts as a use of all that they still hold.
  virtual void renew_family(std::string_view conversation) = 0;
  virtual void link(std::string_view conversation, std::string_view parent) = 0;
  // Erases a conversation's ledger and requests, and the originals that only it holds.
  virtual void forget(std::string_view conversation) = 0;

  // Adds to what is there, and drops the oldest. Waits at most `patience` for another writer.
  virtual void add_counts(const NewCounts& news, std::chrono::milliseconds patience) = 0;
  // The sums of all its days.
  virtual Figures read_conversation(std::string_view conversation) = 0;

  // These are described at Archive.
  virtual Counts read_counts(std::string_view first_day) = 0;
  virtual std::vector<RequestRecord> read_requests(std::string_view first_day) = 0;
  virtual std::vector<ConversationFigures> read_conversations(std::string_view first_day) = 0;
  virtual std::vector<SeenModel> read_models() = 0;
  virtual std::vector<ListedOriginal> list(const OriginalFilter& filter) = 0;
  virtual StoreTotals totals(std::optional<std::string_view> conversation) = 0;
  virtual Purged purge(const Purge& purge) = 0;
  virtual StoreHealth check() = 0;

  // Whether the file was deleted or replaced, so that what is written would not outlive us.
  virtual bool has_moved() = 0;
  // Erases what has expired, at most every few minutes, and gives free pages back. Waits for
  // no other process.
  virtual void tidy() = 0;
};

}  // namespace ctxfold::store
