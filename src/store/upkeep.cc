// How originals leave the store, and how its files give the space back.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "store/store.h"
#include "text/strings.h"

namespace ctxfold::store {
namespace {

using Status = Lookup::Status;

// What one step does, so that it takes about a millisecond.
constexpr int64_t kRowsPerStep = 16;
// A store that is far over a cap is brought under it while idle.
constexpr int kMostStepsPerPut = 64;
constexpr int64_t kAwaitsFolderMs = int64_t{7} * 24 * 3600 * 1000;
constexpr int64_t kPagesLeftForReuse = 1000;
constexpr int64_t kScrubbedEveryMs = 60'000;
constexpr int64_t kFilesSweptEveryMs = int64_t{10} * 60 * 1000;
// A conversation's use is recorded this coarsely, so its ledger outlasts its own originals.
constexpr int64_t kUseRecordedWithinMs = 60'000;
constexpr int64_t kDeparturesRemembered = 10'000;

constexpr std::string_view kCapOnBytes = "storage.maxBytes";
constexpr std::string_view kCapOnEntries = "storage.maxEntries";
constexpr std::string_view kCapOnProject = "ccr.maxEntries";

struct Cause {
  Status status;
  std::string_view stored_as, in_words;
};

constexpr std::array kCauses{
    Cause{Status::kUnknown, "", "this store has no record of it"},
    Cause{Status::kOtherConversation, "", "it belongs to another conversation"},
    Cause{Status::kExpired, "expired", "it has expired"},
    Cause{Status::kEvicted, "evicted", "it was evicted when the store was full"},
    Cause{Status::kDeleted, "deleted", "it was deleted"},
    Cause{Status::kDamaged, "damaged", "its stored copy is damaged"}};

// `status` is that of a miss.
const Cause& cause_of(Status status) { return *std::ranges::find(kCauses, status, &Cause::status); }

// What cannot be looked at may well be there.
bool is_missing(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::status(path, error).type() == std::filesystem::file_type::not_found;
}

}  // namespace

std::string explain_miss(std::string_view hash, Status status) {
  return text::concat("Hash ", hash, " was not found: ", cause_of(status).in_words,
                      ". Do not retry; rerun the tool that gave the output.");
}

Status Store::why_missing(std::string_view hash) {
  std::string stored;
  database_.query("SELECT cause FROM departed WHERE hash = ?", hash).next(stored);
  const auto* cause = std::ranges::find(kCauses, stored, &Cause::stored_as);
  return cause == kCauses.end() ? Status::kUnknown : cause->status;
}

// Runs a deletion of holds, and erases the originals that nobody holds any more.
bool Store::erase_holds(Query erased_hashes, Status cause) {
  Transaction transaction(database_);
  const std::vector<std::string> hashes = erased_hashes.rows<std::string>();
  for (const std::string& hash : hashes) {
    if (database_.run("DELETE FROM originals WHERE hash = ?1 AND NOT EXISTS "
                      "(SELECT 1 FROM holds WHERE hash = ?1)",
                      hash) == 0)
      continue;
    database_.run("INSERT OR REPLACE INTO departed VALUES (?, ?)", hash, cause_of(cause).stored_as);
    database_.run("DELETE FROM departed WHERE rowid <= last_insert_rowid() - ?",
                  kDeparturesRemembered);
    erased_ = true;
  }
  transaction.commit();
  return !hashes.empty();
}

// Its row goes last, so that any process can go on with the rest.
void Store::erase_part_of(const std::string& conversation, Status cause) {
  erased_ = true;
  if (erase_holds(database_.query("DELETE FROM holds WHERE conversation = ?1 AND hash IN (SELECT "
                                  "hash FROM holds WHERE conversation = ?1 AND ttl = 0 LIMIT ?2) "
                                  "RETURNING hash",
                                  conversation, kRowsPerStep),
                  cause) ||
      database_.run("DELETE FROM ledger WHERE rowid IN "
                    "(SELECT rowid FROM ledger WHERE conversation = ? LIMIT ?)",
                    conversation, kRowsPerStep) > 0)
    return;
  database_.run("DELETE FROM conversations WHERE id = ?", conversation);
  expired_.insert(conversation);
}

// A transcript whose folder is gone too may have been moved, or be on a disk that is not mounted.
bool Store::can_be_resumed(const std::string& conversation, int64_t used_at) {
  Query relative = database_.query(
      "SELECT id, host, transcript FROM conversations WHERE transcript <> '' AND "
      "family = (SELECT family FROM conversations WHERE id = ?)",
      conversation);
  for (Transcript transcript; relative.next(transcript);) {
    const std::filesystem::path path = transcript.path;
    if (is_missing(path) ? is_missing(path.parent_path()) && clock_() < used_at + kAwaitsFolderMs
                         : !(limits_.was_deleted && limits_.was_deleted(transcript)))
      return true;
  }
  return false;
}

bool Store::expire_holds() {
  const int64_t now = clock_();
  std::string holder;
  constexpr const char* kDue =
      "SELECT conversation FROM holds WHERE ttl > 0 AND used_at + ttl <= ? LIMIT 1";
  if (!database_.query(kDue, now).next(holder)) return false;
  erase_holds(database_.query("DELETE FROM holds WHERE conversation = ?1 AND hash IN (SELECT hash "
                              "FROM holds INDEXED BY holds_by_conversation WHERE conversation = ?1 "
                              "AND ttl > 0 AND used_at + ttl <= ?2 LIMIT ?3) RETURNING hash",
                              holder, now, kRowsPerStep),
              Status::kExpired);
  expired_.insert(holder);
  return true;
}

bool Store::expire_conversation() {
  const int64_t now = clock_();
  std::string id;
  int64_t used_at = 0;
  constexpr const char* kDue =
      "SELECT id, used_at FROM conversations WHERE expires_at <= ? ORDER BY expires_at LIMIT 1";
  if (!database_.query(kDue, now).next(id, used_at)) return false;
  const bool stays = can_be_resumed(id, used_at);
  Transaction transaction(database_);
  // Another process may have resumed it meanwhile.
  if (database_.number("SELECT expires_at <= ? FROM conversations WHERE id = ?", now, id) == 0)
    return true;
  if (stays) {
    database_.run("UPDATE conversations SET expires_at = ? WHERE id = ?", now + kLookAgainMs, id);
  } else {
    erase_part_of(id, Status::kExpired);
  }
  transaction.commit();
  return true;
}

// The option's name, or nothing.
std::string_view Store::exceeded_cap() {
  size_t entries = 0, bytes = 0;
  database_.query("SELECT entries, bytes FROM usage").next(entries, bytes);
  if (bytes > limits_.max_bytes) return kCapOnBytes;
  if (entries > limits_.max_entries) return kCapOnEntries;
  if (limits_.project.empty()) return {};
  const int64_t held =
      database_.number("SELECT count(DISTINCT hash) FROM holds WHERE project <> '' AND project = ?",
                       limits_.project);
  return std::cmp_greater(held, limits_.max_project_entries) ? kCapOnProject : "";
}

// Drops the least recently used of what a host can give back, and of the rest only on request.
bool Store::evict(std::string_view cap, std::string_view kept_hash) {
  std::string hash, holder, idle;
  int64_t held_at = clock_();
  bool is_only_copy = true;
  constexpr const char* kOldestHold =
      "SELECT hash, conversation, used_at, only_copy FROM holds WHERE hash <> ?1 AND "
      "only_copy <= ?2 AND (?3 = '' OR project = ?3) ORDER BY only_copy, used_at LIMIT 1";
  constexpr const char* kIdlest =
      "SELECT id FROM conversations WHERE used_at < ? ORDER BY used_at LIMIT 1";
  const std::string project = cap == kCapOnProject ? limits_.project : "";
  database_.query(kOldestHold, kept_hash, limits_.evicts_only_copies, project)
      .next(hash, holder, held_at, is_only_copy);
  if (is_only_copy && limits_.evicts_only_copies && cap == kCapOnBytes)
    database_.query(kIdlest, held_at - kUseRecordedWithinMs).next(idle);
  if (!idle.empty()) {
    atomically([&] { erase_part_of(idle, Status::kEvicted); });
  } else if (!hash.empty()) {
    erase_holds(
        database_.query("DELETE FROM holds WHERE hash = ? AND conversation = ? RETURNING hash",
                        hash, holder),
        Status::kEvicted);
  }
  return !idle.empty() || !hash.empty();
}

void Store::make_room(std::string_view kept_hash) {
  for (int step = 0; step < kMostStepsPerPut; ++step) {
    const std::string_view cap = exceeded_cap();
    if (cap.empty()) return;
    if (expire_holds() || expire_conversation() || evict(cap, kept_hash)) continue;
    throw StoreFull(text::concat("the store is full of what is kept nowhere else; raise ", cap,
                                 ", or run `ctxfold purge --older-than DAYS`"));
  }
}

// Emptying the log waits for the disk, so a steady trickle of expiry does it only now and then.
bool Store::give_space_back() {
  const int64_t free_pages = database_.number("PRAGMA freelist_count");
  const bool scrubs = erased_ && clock_() >= next_scrub_;
  if (free_pages > (scrubs ? 0 : kPagesLeftForReuse)) {
    database_.run("PRAGMA incremental_vacuum(64)");
    if (database_.number("PRAGMA freelist_count") < free_pages) return true;
  }
  if (scrubs && database_.empty_log()) {
    erased_ = false;
    next_scrub_ = clock_() + kScrubbedEveryMs;
  }
  return false;
}

bool Store::sweep() {
  // What another process keeps from being done now is left for the next call.
  const auto short_wait = database_.shorten_lock_wait({});
  database_.checkpoint_if_due();
  if (expire_holds() || expire_conversation()) return true;
  if (const std::string_view cap = exceeded_cap(); !cap.empty() && evict(cap, "")) return true;
  return give_space_back();
}

bool Store::claim_sweep_of_files() {
  const int64_t now = clock_();
  if (database_.number("SELECT abs(? - swept_at) FROM usage", now) < kFilesSweptEveryMs)
    return false;
  const auto short_wait = database_.shorten_lock_wait({});
  return database_.run("UPDATE usage SET swept_at = ?", now) > 0;
}

// Each process that opens the store alone reads the whole write-ahead log, and then appends to it.
// Among short runs, it would never be emptied.
Store::~Store() {
  constexpr uintmax_t kLongestLog = uintmax_t{1} << 20;
  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(database_.path().string() + "-wal", error);
  if (error || (bytes <= kLongestLog && !erased_) || database_.has_moved()) return;
  database_.set_lock_wait({});
  database_.empty_log();
}

}  // namespace ctxfold::store
