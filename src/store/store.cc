#include "store/store.h"

#include "text/digest.h"
#include "text/utf8.h"

namespace ctxfold::store {
namespace {

using Status = Lookup::Status;

constexpr std::chrono::milliseconds kRenewalWait{250};
constexpr size_t kLongestSubject = 200;  // a command may hold a whole file

bool read_original(Database& database, Lookup& lookup) {
  Entry& entry = lookup.entry;
  Query row = database.query(
      "SELECT tool, strategy, rule, reason, tokens_before, tokens_after, first_number, subject, "
      "view, content FROM originals WHERE hash = ?",
      entry.hash);
  std::string_view view, content;
  if (!row.next(entry.tool, entry.strategy, entry.rule, entry.reason, entry.tokens_before,
                entry.tokens_after, entry.first_number, entry.subject, view, content))
    return false;
  entry.view = unpack(view).value_or("");
  std::optional<std::string> original = unpack(content);
  if (original) lookup.original = std::move(*original);
  return original.has_value();
}

}  // namespace

std::string view_key(std::string_view scope, std::string_view view, std::string_view hash) {
  return text::digest_of_fields({"view", scope, view.substr(0, view.rfind(hash)), hash});
}

Store::Store(const std::filesystem::path& path, const Limits& limits, Clock clock)
    : database_(path), limits_(limits), clock_(std::move(clock)) {
  database_.set_lock_wait(limits.busy_timeout);
  prepare_database(database_, clock_());
}

void Store::atomically(const std::function<void()>& work) {
  Transaction transaction(database_);
  work();
  transaction.commit();
}

int64_t Store::usual_lifetime(std::string_view conversation) {
  const bool has_transcript =
      limits_.follows_transcripts && database_.number(
                                         "SELECT 1 FROM conversations WHERE transcript <> '' AND "
                                         "family = (SELECT family FROM conversations WHERE id = ?)",
                                         conversation) != 0;
  return has_transcript ? kWithConversation : limits_.ttl.count();
}

void Store::put(std::string_view conversation, const Entry& entry, size_t original_bytes,
                std::string_view packed) {
  if (packed.size() > limits_.max_bytes)
    throw StoreFull("an output alone is larger than storage.maxBytes");
  const std::string view = pack(entry.view);
  Transaction transaction(database_);
  const int64_t now = clock_();
  // The new marker must not rest on an earlier copy that has been damaged.
  database_.run("DELETE FROM originals WHERE hash = ? AND content <> ?", entry.hash, Blob{packed});
  database_.run(
      "INSERT INTO originals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
      "ON CONFLICT DO UPDATE SET strategy = ?3, reason = ?5, tokens_after = ?7, view = ?11",
      entry.hash, entry.tool, entry.strategy, entry.rule, entry.reason, entry.tokens_before,
      entry.tokens_after, original_bytes, entry.first_number, now, Blob{view}, Blob{packed},
      text::abbreviate(entry.subject, kLongestSubject));
  database_.run(
      "INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
      "(used_at, ttl, default_mode, max_chars, project) = (?3, ?4, ?5, ?6, ?7), "
      "only_copy = max(only_copy, ?8)",
      entry.hash, conversation, now, entry.ttl ? entry.ttl->count() : usual_lifetime(conversation),
      entry.default_mode, entry.max_chars, limits_.project, !entry.host_has_copy);
  touch(conversation);
  make_room(entry.hash);
  transaction.commit();
}

// A link that was made since is known only here.
Lookup Store::get_saved(std::optional<std::string_view> conversation, std::string_view hash) {
  Lookup lookup = saved_->get(conversation, hash);
  Query relative = database_.query(
      "SELECT id FROM conversations WHERE family = (SELECT family FROM conversations WHERE id = ?)",
      conversation.value_or(""));
  for (std::string_view id; lookup.status == Status::kOtherConversation && relative.next(id);)
    lookup = saved_->get(id, hash);
  return lookup;
}

Lookup Store::get(std::optional<std::string_view> conversation, std::string_view hash) {
  Lookup lookup{.status = Status::kUnknown, .entry = {.hash = std::string(hash)}};
  // The best hold: one that this family may use, and then one that is alive.
  constexpr const char* kBestHold =
      "SELECT ?3 OR ifnull((SELECT family FROM conversations WHERE id = conversation), "
      "conversation) = ifnull((SELECT family FROM conversations WHERE id = ?2), ?2) AS related, "
      "ttl = 0 OR used_at + ttl > ?4 AS alive, "
      "conversation, default_mode, max_chars FROM holds WHERE hash = ?1 "
      "ORDER BY related DESC, alive DESC, conversation = ?2 DESC LIMIT 1";
  bool is_related = false, is_alive = false;
  std::string holder;
  if (!database_.query(kBestHold, hash, conversation.value_or(""), !conversation, clock_())
           .next(is_related, is_alive, holder, lookup.entry.default_mode, lookup.entry.max_chars))
    return saved_ ? get_saved(conversation, hash) : Lookup{why_missing(hash)};
  if (!is_related) return {.status = Status::kOtherConversation};
  if (!is_alive) return {.status = Status::kExpired};
  lookup.status = read_original(database_, lookup) ? Status::kFound : Status::kDamaged;
  try {
    const auto short_wait = database_.shorten_lock_wait(kRenewalWait);
    if (lookup.status == Status::kFound) {
      hold(conversation.value_or(holder), hash);
    } else {
      // So that the same content can be stored afresh.
      erase_holds(database_.query("DELETE FROM holds WHERE hash = ? RETURNING hash", hash),
                  Status::kDamaged);
    }
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // A full disk or another writer must not keep an original from the agent.
  }
  return lookup;
}

bool Store::hold(std::string_view conversation, std::string_view hash) {
  // Use is recorded to a hundredth of the TTL, or a minute, so that most calls write nothing. Where
  // it only decides what is evicted first, it is recorded hourly, for the whole conversation.
  const int64_t now = clock_();
  if (database_.number("SELECT 1 FROM holds WHERE hash = ? AND conversation = ? AND "
                       "? - used_at < iif(ttl = 0, 3600000, min(ttl / 100, 60000))",
                       hash, conversation, now) != 0 ||
      database_.run("UPDATE holds SET used_at = ?3 WHERE conversation = ?2 AND ttl = 0 AND EXISTS "
                    "(SELECT 1 FROM holds WHERE hash = ?1 AND conversation = ?2 AND ttl = 0)",
                    hash, conversation, now) > 0)
    return true;
  // A rule's own lifetime is taken over. The usual one depends on the holder.
  if (database_.run("INSERT INTO holds SELECT hash, ?2, ?3, iif(ttl IN (0, ?5), ?6, ttl), "
                    "default_mode, max_chars, ?4, only_copy FROM holds WHERE hash = ?1 "
                    "ORDER BY only_copy DESC LIMIT 1 ON CONFLICT DO UPDATE SET used_at = ?3",
                    hash, conversation, now, limits_.project, limits_.ttl.count(),
                    usual_lifetime(conversation)) > 0)
    return true;
  const Lookup saved = saved_ ? saved_->get(std::nullopt, hash) : Lookup();
  if (saved.status != Status::kFound) return false;
  put_text(conversation, saved.entry, saved.original);
  return true;
}

void Store::touch(std::string_view conversation) {
  const int64_t lifetime = usual_lifetime(conversation);
  // As with a hold, most calls write nothing.
  database_.run(
      "INSERT INTO conversations (id, family, used_at, expires_at) VALUES (?1, ?1, ?2, ?2 + ?3) "
      "ON CONFLICT DO UPDATE SET used_at = ?2, expires_at = ?2 + ?3 "
      "WHERE max(?2 - used_at, ?2 + ?3 - expires_at) >= min(?3 / 100, 60000)",
      conversation, clock_(), lifetime == kWithConversation ? kLookAgainMs : lifetime);
}

void Store::renew_family(std::string_view conversation) {
  // With a transcript, the relatives last anyway.
  if (usual_lifetime(conversation) != kWithConversation) {
    database_.run(
        "UPDATE conversations SET used_at = ?2, expires_at = max(expires_at, ?2 + ?3) "
        "WHERE family = (SELECT family FROM conversations WHERE id = ?1)",
        conversation, clock_(), limits_.ttl.count());
  }
  database_.run(
      "UPDATE holds SET used_at = ?2 WHERE conversation IN (SELECT id FROM conversations "
      "WHERE family = (SELECT family FROM conversations WHERE id = ?1))",
      conversation, clock_());
}

void Store::set_transcript(const Transcript& transcript) {
  const std::string& conversation = transcript.conversation;
  const std::string_view path =
      limits_.follows_transcripts ? std::string_view(transcript.path) : "";
  if (database_.number("SELECT 1 FROM conversations WHERE id = ? AND transcript = ?", conversation,
                       path) != 0)
    return;
  Transaction transaction(database_);
  touch(conversation);
  database_.run("UPDATE conversations SET host = ?, transcript = ?, used_at = 0 WHERE id = ?",
                transcript.host, path, conversation);
  touch(conversation);
  // What it has stored so far follows, unless a rule gave that a lifetime of its own.
  database_.run("UPDATE holds SET ttl = ? WHERE conversation = ? AND ttl IN (0, ?)",
                usual_lifetime(conversation), conversation, limits_.ttl.count());
  transaction.commit();
}

bool Store::is_folding(std::string_view conversation) {
  Query choice = database_.query("SELECT is_on FROM switches WHERE conversation = ?", conversation);
  bool is_on = true;
  return choice.next(is_on) ? is_on : !saved_ || saved_->is_folding(conversation);
}

void Store::set_folding(std::string_view conversation, bool on) {
  database_.run("REPLACE INTO switches VALUES (?, ?)", conversation, on);
}

void Store::link(std::string_view conversation, std::string_view parent) {
  Transaction transaction(database_);
  touch(parent);
  touch(conversation);
  const size_t joined = database_.run(
      "UPDATE conversations SET family = (SELECT family FROM conversations WHERE id = ?2) "
      "WHERE family = (SELECT family FROM conversations WHERE id = ?1) "
      "AND family <> (SELECT family FROM conversations WHERE id = ?2)",
      conversation, parent);
  database_.run("UPDATE conversations SET parent = ?2 WHERE id = ?1", conversation, parent);
  // A subagent or fork starts with its parent's switch.
  if (joined > 0 && !is_folding(parent))
    database_.run("INSERT OR IGNORE INTO switches VALUES (?, 0)", conversation);
  transaction.commit();
}

void Store::forget(std::string_view conversation) {
  Transaction transaction(database_);
  // A fork takes over what it needs at its first request. Until then, its transcript keeps it all.
  const bool is_needed =
      database_.number(
          "SELECT 1 FROM conversations WHERE parent = ? AND transcript <> '' AND "
          "NOT EXISTS (SELECT 1 FROM ledger WHERE conversation = id)",
          conversation) != 0;
  if (!is_needed) erase(conversation);
  transaction.commit();
}

void Store::erase(std::string_view conversation) {
  erase_holds(
      database_.query("DELETE FROM holds WHERE conversation = ? RETURNING hash", conversation),
      Status::kDeleted);
  database_.run("DELETE FROM ledger WHERE conversation = ?", conversation);
  database_.run("DELETE FROM conversations WHERE id = ?", conversation);
  database_.run("DELETE FROM requests WHERE conversation = ?", conversation);
  database_.run("DELETE FROM conversation_counts WHERE conversation = ?", conversation);
  erased_ = true;
  next_scrub_ = 0;
}

std::optional<Store::Decisions> Store::read_ledger(std::string_view conversation,
                                                   std::string_view chain) {
  // Decisions under one chain value are only ever added to, so the longest copy is the latest.
  // An ORDER BY would cost several times the lookup, which every request waits for.
  Query row = database_.query("SELECT decisions, conversation FROM ledger WHERE chain = ?", chain);
  std::optional<Decisions> best;
  for (std::string_view packed, owner; !(best && best->own) && row.next(packed, owner);) {
    Decisions copy{packed.empty() ? "" : unpack(packed).value_or(""), owner == conversation};
    if (!best || copy.own || copy.bytes.size() > best->bytes.size()) best = std::move(copy);
  }
  if (best || !saved_) return best;
  best = saved_->read_ledger(conversation, chain);
  if (best) best->own = false;
  return best;
}

void Store::write_ledger(std::string_view conversation, std::string_view chain,
                         std::string_view decisions) {
  Transaction transaction(database_);
  database_.run("INSERT INTO ledger VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET decisions = ?3",
                chain, conversation, Blob{decisions.empty() ? "" : pack(decisions)});
  touch(conversation);
  transaction.commit();
}

std::optional<size_t> Store::tokens_before_folding(std::string_view hash) {
  size_t tokens = 0;
  if (!database_.query("SELECT tokens_before FROM originals WHERE hash = ?", hash).next(tokens))
    return saved_ ? saved_->tokens_before_folding(hash) : std::nullopt;
  // Entries taken over from another program have no count.
  return tokens > 0 ? std::optional(tokens) : std::nullopt;
}

std::optional<std::string> Store::last_view(std::string_view hash) {
  Query row = database_.query("SELECT view FROM originals WHERE hash = ?", hash);
  std::string_view view;
  return row.next(view) ? unpack(view) : std::nullopt;
}

void Store::set_last_view(const Entry& entry) {
  database_.run(
      "UPDATE originals SET strategy = ?, reason = ?, tokens_after = ?, view = ? WHERE hash = ?",
      entry.strategy, entry.reason, entry.tokens_after, Blob{pack(entry.view)}, entry.hash);
}

}  // namespace ctxfold::store
