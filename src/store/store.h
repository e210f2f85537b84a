// Originals and the ledger, in an SQLite file or in memory. Any call may throw Error.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/database.h"

namespace ctxfold::store {

using Clock = std::function<int64_t()>;  // Unix time in milliseconds
int64_t system_time();

struct Limits {
  size_t max_entries = SIZE_MAX;
  size_t max_bytes = SIZE_MAX;
  std::chrono::milliseconds ttl = std::chrono::hours(24);
  std::chrono::milliseconds busy_timeout{5000};
};

struct Entry {
  std::string hash;
  std::string tool;
  std::string strategy;
  std::string rule;
  std::string reason;
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  // The number of the first line. A file's listing is numbered so that its lines keep the file's.
  int64_t first_number = 1;
  std::string view;  // what was first sent in its place

  std::optional<std::chrono::milliseconds> ttl;
  std::string default_mode;
  size_t max_chars = 0;  // 0: no limit of its own
};

struct Lookup {
  enum class Status {
    kFound,
    kUnknown,
    kExpired,
    kEvicted,
    kDeleted,
    kOtherConversation,
    kDamaged
  };
  Status status = Status::kUnknown;
  Entry entry;
  std::string original;
};

struct Totals {
  size_t entries = 0;
  size_t original_bytes = 0;
  size_t stored_bytes = 0;
  size_t tokens_before = 0;
  size_t tokens_after = 0;
};

// A conversation holds the originals that it uses; one that nobody holds is erased.
class Store {
 public:
  // An empty path keeps everything in memory.
  Store(const std::filesystem::path& path, const Limits& limits, Clock clock = system_time);
  ~Store();

  // `packed` is the original after pack(). Evicts the least recently used to stay within the caps.
  void put(std::string_view conversation, const Entry& entry, size_t original_bytes,
           std::string_view packed);
  // Without a conversation, any holder will do. A hit counts as use.
  Lookup get(std::optional<std::string_view> conversation, std::string_view hash);
  // Lets a conversation hold, from now, an original that its history names. False if it is gone.
  bool hold(std::string_view conversation, std::string_view hash);

  bool has(std::string_view hash) {
    return database_.number("SELECT count(*) FROM originals WHERE hash = ?", hash) > 0;
  }

  void link(std::string_view conversation, std::string_view parent);
  // Erases a conversation's ledger, and the originals that only it holds.
  void forget(std::string_view conversation);

  // The decisions taken when a history ended at `chain`, by this conversation or else by any.
  struct Decisions {
    std::string bytes;
    bool own = false;
  };
  std::optional<Decisions> read_ledger(std::string_view conversation, std::string_view chain);
  void write_ledger(std::string_view conversation, std::string_view chain,
                    std::string_view decisions);
  // Keeps a conversation's ledger and lineage for another TTL.
  void touch(std::string_view conversation);

  Totals totals(std::optional<std::string_view> conversation);

  // Erases what has expired, at most every few minutes, and gives free pages back. Waits for
  // no other process.
  void tidy();

  Database& database() { return database_; }

 private:
  Lookup::Status why_missing(std::string_view hash);
  void erase_if_unheld(std::string_view hash, Lookup::Status cause);
  void erase_holds(Query erased_hashes, Lookup::Status cause);
  void evict(std::string_view keeping);
  void sweep();

  Database database_;
  Limits limits_;
  Clock clock_;
  int64_t next_sweep_ = 0;
  bool erased_ = false;
};

}  // namespace ctxfold::store
