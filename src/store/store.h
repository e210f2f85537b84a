#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ctxfold/archive.h"
#include "platform/clock.h"
#include "store/database.h"

namespace ctxfold::store {

using Entry = OriginalInfo;
using Clock = std::function<int64_t()>;  // Unix time in milliseconds

// Where a host keeps a conversation.
struct Transcript {
  std::string conversation, host, path;
};

struct Limits {
  size_t max_entries = 50'000;
  size_t max_bytes = size_t{512} << 20;
  std::chrono::milliseconds ttl = std::chrono::days(7);
  std::chrono::milliseconds busy_timeout{5000};
  // A cap on the originals that are held under this name, which leaves all others alone.
  std::string project;
  size_t max_project_entries = SIZE_MAX;
  // The user has set no lifetime, so `ttl` is only for conversations without a transcript.
  bool follows_transcripts = true;
  bool evicts_only_copies = false;
  // For a file that several conversations share: whether the host has taken this one out of it.
  std::function<bool(const Transcript&)> was_deleted;
};

// What one write adds to the counts. Figures may be negative, to correct an estimate.
struct NewCounts {
  struct ConversationKey {
    std::string conversation, day, host, model;
    auto operator<=>(const ConversationKey&) const = default;
  };
  struct Request {
    RequestRecord record;
    bool corrects = false;  // the last one of its conversation with the same time
  };

  Counts counts;
  std::map<ConversationKey, Figures> conversations;
  std::vector<Request> requests;
  std::map<std::string, SeenModel> models;
  // These are content, and go with their conversation.
  std::map<std::string, std::string> titles;
};

// There is no room, short of dropping what is kept nowhere else.
class StoreFull : public Error {
 public:
  using Error::Error;
};

// One zstd frame with a checksum.
std::string pack(std::string_view bytes);
// Empty if the frame is damaged.
std::optional<std::string> unpack(std::string_view frame);

// Versions 1 and 2 are opencode-headroom's, which therefore refuses a migrated file.
inline constexpr int64_t kSchemaVersion = 5;

// Tells the model why an original is not there, and what to do.
std::string explain_miss(std::string_view hash, Lookup::Status status);

inline constexpr std::string_view kAnyCall = "any";
// The ledger has an entry under this key if the engine made `view` for the call that `scope` names.
// What a host adds after the marker does not count.
std::string view_key(std::string_view scope, std::string_view view, std::string_view hash);

// Originals, the ledger and counts. A conversation holds the originals that it uses, and one that
// nobody holds is erased. Any call may throw Error, and then has changed nothing. Not synchronised.
class Store {
 public:
  // An empty path keeps everything in memory.
  Store(const std::filesystem::path& path, const Limits& limits,
        Clock clock = platform::system_time);
  ~Store();

  // Either all that `work` writes is committed, or none of it.
  void atomically(const std::function<void()>& work);

  // `packed` is the original after pack(). Makes room within the caps, or throws StoreFull.
  void put(std::string_view conversation, const Entry& entry, size_t original_bytes,
           std::string_view packed);
  void put_text(std::string_view conversation, const Entry& entry, std::string_view original) {
    put(conversation, entry, original.size(), pack(original));
  }
  // Without a conversation, any holder will do. A hit counts as use.
  Lookup get(std::optional<std::string_view> conversation, std::string_view hash);
  // Lets a conversation hold an original from now on. False if it is gone.
  bool hold(std::string_view conversation, std::string_view hash);
  // What was last sent in place of an original. Empty if the original is gone.
  std::optional<std::string> last_view(std::string_view hash);
  // Records the entry's view, strategy, reason and tokens after, if the original is there.
  void set_last_view(const Entry& entry);
  // What the host would have sent in place of a view. Empty if the original is gone.
  std::optional<size_t> tokens_before_folding(std::string_view hash);

  // The decisions taken when a history ended at `chain`, by this conversation or else by any.
  struct Decisions {
    std::string bytes;
    bool own = false;
  };
  std::optional<Decisions> read_ledger(std::string_view conversation, std::string_view chain);
  // The ledger counts toward the cap on bytes, but is never refused: it keeps sent bytes stable.
  void write_ledger(std::string_view conversation, std::string_view chain,
                    std::string_view decisions);

  // Counts as a use of a conversation's ledger and lineage.
  void touch(std::string_view conversation);
  // Does that for it and its relatives, and counts as a use of all that they still hold.
  void renew_family(std::string_view conversation);
  void link(std::string_view conversation, std::string_view parent);
  // The conversation and its relatives last while the host has this.
  void set_transcript(const Transcript& transcript);
  // The user's switch. It holds no content, and nothing else here changes it.
  bool is_folding(std::string_view conversation);
  void set_folding(std::string_view conversation, bool on);
  // For one that its host has deleted: erases its ledger, its requests and what only it holds.
  void forget(std::string_view conversation);

  // Adds to what is there, and drops the oldest. Waits at most `patience` for another writer.
  void add_counts(const NewCounts& news, std::chrono::milliseconds patience);
  // The sums of all its days.
  Figures read_conversation(std::string_view conversation);

  // These are described at Archive.
  Counts read_counts(std::string_view first_day);
  std::vector<RequestRecord> read_requests(std::string_view first_day);
  std::vector<ConversationFigures> read_conversations(std::string_view first_day);
  std::vector<SeenModel> read_models();
  std::vector<ListedOriginal> list(const OriginalFilter& filter);
  StoreTotals totals(std::optional<std::string_view> conversation);
  Purged purge(const Purge& purge);
  bool knows(std::string_view conversation);
  StoreHealth check();

  // Does one small step of erasing what has expired and giving its space back, and says whether
  // there may be more. Waits for no other process.
  bool sweep();
  // The conversations that have lost something to expiry since the last call.
  std::set<std::string> take_expired() { return std::exchange(expired_, {}); }
  // True for one caller every few minutes, among all processes: the files beside the store are due.
  bool claim_sweep_of_files();

  // For a store in memory whose conversations may have begun in `saved`: what it lacks is looked up
  // there, and nothing is added there.
  void fall_back_on(std::unique_ptr<Store> saved) { saved_ = std::move(saved); }

  Database& database() { return database_; }

 private:
  // A hold with this lifetime ends with its conversation.
  static constexpr int64_t kWithConversation = 0;
  // How often the host's transcript of an idle conversation is looked for.
  static constexpr int64_t kLookAgainMs = int64_t{24} * 3600 * 1000;

  // Makes a fresh connection ready: creates the tables, or backs up and migrates an
  // opencode-headroom database. Throws, without writing, for a newer schema or a foreign file.
  static void prepare_database(Database& database, int64_t now);
  int64_t usual_lifetime(std::string_view conversation);
  Lookup get_saved(std::optional<std::string_view> conversation, std::string_view hash);
  Lookup::Status why_missing(std::string_view hash);
  void erase(std::string_view conversation);
  bool erase_holds(Query erased_hashes, Lookup::Status cause);
  void erase_part_of(const std::string& conversation, Lookup::Status cause);
  bool can_be_resumed(const std::string& conversation, int64_t used_at);
  bool expire_holds();
  bool expire_conversation();
  std::string_view exceeded_cap();
  bool evict(std::string_view cap, std::string_view kept_hash);
  void make_room(std::string_view kept_hash);
  bool give_space_back();

  Database database_;
  Limits limits_;
  Clock clock_;
  std::unique_ptr<Store> saved_;
  std::set<std::string> expired_;
  bool erased_ = false;  // the write-ahead log may still hold what was erased
  int64_t next_scrub_ = 0;
};

}  // namespace ctxfold::store
