#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "platform/clock.h"
#include "store/database.h"
#include "store/store.h"

namespace ctxfold::store {

using Clock = std::function<int64_t()>;  // Unix time in milliseconds

struct Limits {
  size_t max_entries = SIZE_MAX;
  size_t max_bytes = SIZE_MAX;
  std::chrono::milliseconds ttl = std::chrono::hours(24);
  std::chrono::milliseconds busy_timeout{5000};
  // A cap on the originals that are held under this name, which leaves all others alone.
  std::string project;
  size_t max_project_entries = SIZE_MAX;
};

// docs/store-format.md describes its tables.
class SqliteStore : public Store {
 public:
  // An empty path keeps everything in memory.
  SqliteStore(const std::filesystem::path& path, const Limits& limits,
              Clock clock = platform::system_time);
  ~SqliteStore() override;

  void atomically(const std::function<void()>& work) override;
  void put(std::string_view conversation, const Entry& entry, size_t original_bytes,
           std::string_view packed) override;
  Lookup get(std::optional<std::string_view> conversation, std::string_view hash) override;
  bool hold(std::string_view conversation, std::string_view hash) override;
  std::optional<std::string> last_view(std::string_view hash) override;
  void set_last_view(const Entry& entry) override;
  std::optional<size_t> tokens_before_folding(std::string_view hash) override;
  std::optional<Decisions> read_ledger(std::string_view conversation,
                                       std::string_view chain) override;
  void write_ledger(std::string_view conversation, std::string_view chain,
                    std::string_view decisions) override;
  void touch(std::string_view conversation) override;
  void renew_family(std::string_view conversation) override;
  void link(std::string_view conversation, std::string_view parent) override;
  void forget(std::string_view conversation) override;
  void add_counts(const NewCounts& news, std::chrono::milliseconds patience) override;
  Figures read_conversation(std::string_view conversation) override;
  Counts read_counts(std::string_view first_day) override;
  std::vector<RequestRecord> read_requests(std::string_view first_day) override;
  std::vector<ConversationFigures> read_conversations(std::string_view first_day) override;
  std::vector<SeenModel> read_models() override;
  std::vector<ListedOriginal> list(const OriginalFilter& filter) override;
  StoreTotals totals(std::optional<std::string_view> conversation) override;
  Purged purge(const Purge& purge) override;
  StoreHealth check() override;
  bool has_moved() override { return database_.has_moved(); }
  void tidy() override;

  Database& database() { return database_; }

 private:
  Lookup::Status why_missing(std::string_view hash);
  void erase_if_unheld(std::string_view hash, Lookup::Status cause);
  void erase_holds(Query erased_hashes, Lookup::Status cause);
  void evict(std::string_view kept_hash, std::string_view kept_conversation);
  bool evict_oldest(std::string_view kept_hash, std::string_view kept_conversation, bool for_bytes);
  void evict_from_project(std::string_view kept_hash);
  void sweep();
  // Takes erased text out of the files. False if another process's reading prevents that.
  bool scrub();

  Database database_;
  Limits limits_;
  Clock clock_;
  int64_t next_sweep_ = 0;
  bool erased_ = false;
};

}  // namespace ctxfold::store
