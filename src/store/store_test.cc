#include "store/store.h"

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "platform/files.h"
#include "testing/scratch.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::store {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Status = Lookup::Status;

// It does not compress, so the store's files hold these very bytes.
std::string noise(size_t bytes, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string text(bytes, '\0');
  for (char& c : text) c = static_cast<char>(random());
  return text;
}

class InAFile : public ::testing::Test {
 protected:
  Store& open(const Limits& limits = {}) {
    store_.reset();
    return store_.emplace(path_, limits, [this] { return now_.count(); });
  }
  std::string put(const char* conversation, const std::string& text, Entry entry = {}) {
    now_ += 1ms;
    entry.hash = text::digest(text);
    store_->put(conversation, entry, text.size(), pack(text));
    return entry.hash;
  }
  size_t sweep() {
    size_t steps = 1;
    while (store_->sweep()) ++steps;
    return steps;
  }
  // Gives a conversation a transcript, which is returned.
  fs::path save(const std::string& conversation) {
    const std::string name = "host/" + conversation;
    scratch_.write(name, "");
    store_->set_transcript({conversation, "test", (scratch_.path() / name).string()});
    return scratch_.path() / name;
  }
  Status status(const char* conversation, const std::string& hash) {
    return store_->get(conversation, hash).status;
  }
  std::string files() const {
    return scratch_.read("new/store.sqlite") + scratch_.read("new/store.sqlite-wal");
  }
  bool files_hold(const std::string& secret) const {
    return text::contains(files(), secret.substr(secret.size() / 2, 16));
  }

  testing::Scratch scratch_;
  fs::path path_ = scratch_.path() / "new/store.sqlite";
  std::chrono::milliseconds now_ = 1000h;
  std::optional<Store> store_;
};

class EitherKind : public InAFile, public ::testing::WithParamInterface<bool> {
 protected:
  EitherKind() {
    if (GetParam()) path_.clear();
  }
};
INSTANTIATE_TEST_SUITE_P(Store, EitherKind, ::testing::Bool(),
                         [](const auto& kind) { return kind.param ? "Memory" : "File"; });

TEST_P(EitherKind, AnOriginalLivesForItsTtlFromItsLastUse) {
  open({.ttl = 10h});
  const std::string used = put("a", "used");
  const std::string idle = put("a", "idle");
  const std::string brief = put("a", "brief", {.ttl = 1h});
  now_ += 9h;
  EXPECT_EQ(status("a", brief), Status::kExpired);
  EXPECT_EQ(status("a", used), Status::kFound);
  now_ += 9h;
  sweep();
  EXPECT_EQ(store_->get("a", used).original, "used");
  EXPECT_EQ(status("a", idle), Status::kExpired);
  EXPECT_FALSE(store_->last_view(idle));
}

TEST_P(EitherKind, TheLeastRecentlyUsedGoesFirst) {
  open({.max_entries = 2, .evicts_only_copies = true});
  const std::string first = put("a", "first");
  const std::string second = put("b", "second");
  now_ += 1h;
  ASSERT_TRUE(store_->hold("a", first));
  put("a", "third");
  EXPECT_EQ(status("a", first), Status::kFound);
  EXPECT_EQ(status("b", second), Status::kEvicted);
  EXPECT_FALSE(store_->hold("b", second));
}

TEST_P(EitherKind, StaysUnderItsCapInBytes) {
  open({.max_bytes = 50'000, .evicts_only_copies = true});
  for (uint64_t seed = 0; seed < 30; ++seed) {
    ASSERT_EQ(status("a", put("a", noise(1000 * (seed + 1), seed))), Status::kFound);
    ASSERT_LE(store_->totals(std::nullopt).stored_bytes, 50'000U);
  }
  EXPECT_THAT([&] { put("a", noise(60'000, 0)); },
              ThrowsMessage<Error>(HasSubstr("larger than storage.maxBytes")));
  EXPECT_EQ(store_->totals("a").entries, 1U);
}

TEST_P(EitherKind, AnOriginalIsForItsConversationAndThatOnesFamily) {
  open();
  const std::string hash = put("child", "text");
  EXPECT_EQ(status("parent", hash), Status::kOtherConversation);
  EXPECT_EQ(store_->get(std::nullopt, hash).status, Status::kFound);
  store_->link("grandchild", "child");
  store_->link("child", "parent");
  store_->link("sibling", "parent");
  for (const char* relative : {"parent", "grandchild", "sibling"})
    EXPECT_EQ(status(relative, hash), Status::kFound) << relative;
  EXPECT_EQ(status("stranger", hash), Status::kOtherConversation);
  EXPECT_EQ(status("child", text::digest("never stored")), Status::kUnknown);
}

TEST_P(EitherKind, ForgettingAConversationLeavesWhatAnotherHolds) {
  open();
  const std::string own = put("a", "own");
  const std::string shared = put("a", "shared");
  put("b", "shared");
  store_->write_ledger("a", "chain", "decisions");
  EXPECT_FALSE(store_->read_ledger("b", "chain")->own);
  store_->forget("a");
  EXPECT_EQ(status("a", own), Status::kDeleted);
  EXPECT_EQ(status("b", shared), Status::kFound);
  EXPECT_FALSE(store_->read_ledger("a", "chain"));
}

TEST_P(EitherKind, ADamagedOriginalIsReportedAndCanBeStoredAgain) {
  open();
  const std::string text = noise(5000, 1);
  std::string frame = pack(text);
  frame[2000] ^= 1;
  const std::string hash = put("a", text);
  store_->database().run("UPDATE originals SET content = ?", Blob{frame});
  EXPECT_EQ(status("a", hash), Status::kDamaged);
  EXPECT_EQ(status("a", put("a", text)), Status::kFound);

  store_->database().run("UPDATE originals SET content = ?", Blob{frame});
  EXPECT_EQ(status("a", put("a", text)), Status::kFound) << "though nobody saw the damage";
}

TEST_F(InAFile, WhatIsForgottenOrEvictedLeavesTheFiles) {
  open({.max_entries = 2, .evicts_only_copies = true});
  const std::vector<std::string> secrets{noise(200, 1), noise(30'000, 2), noise(200, 3),
                                         noise(200, 4)};
  put("a", secrets[0]);
  put("b", secrets[1], {.view = secrets[2]});
  store_->write_ledger("b", "chain", secrets[3]);
  for (const std::string& secret : secrets) ASSERT_TRUE(files_hold(secret));
  put("c", "evicts the first");
  sweep();
  EXPECT_FALSE(files_hold(secrets[0]));
  store_->forget("b");
  sweep();
  for (const std::string& secret : secrets) EXPECT_FALSE(files_hold(secret));
}

TEST_F(InAFile, ErasureThatAReaderDelaysIsFinishedLater) {
  open({.busy_timeout = 0ms});
  const std::string secret = noise(200, 1);
  put("a", secret);
  Database reader(path_);
  reader.run_script("BEGIN; SELECT * FROM holds");
  store_->forget("a");
  sweep();
  ASSERT_TRUE(files_hold(secret));
  reader.run_script("COMMIT");
  sweep();
  EXPECT_FALSE(files_hold(secret));
}

TEST_F(InAFile, TheFilesShrinkAfterEviction) {
  open({.max_entries = 40, .evicts_only_copies = true});
  for (uint64_t seed = 0; seed < 40; ++seed) put("a", noise(100'000, seed));
  ASSERT_GT(files().size(), 4'000'000U);
  for (int i = 0; i < 40; ++i) put("a", text::concat("small ", i));
  sweep();
  EXPECT_LT(files().size(), 200'000U);
}

TEST_F(InAFile, ShortRunsDoNotLetTheLogGrow) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    open();
    put("a", noise(200'000, seed));
  }
  EXPECT_LT(fs::file_size(path_.string() + "-wal"), 2'000'000U);
}

TEST_F(InAFile, TheLogIsCopiedBackWhenIdleOrOnceItIsFarTooLong) {
  open();
  uint64_t seed = 0;
  while (seed < 25) put("a", noise(200'000, seed++));
  EXPECT_LT(fs::file_size(path_), 200'000U);
  sweep();
  // Another thread does the copying.
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (fs::file_size(path_) <= 5'000'000U && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(10ms);
  EXPECT_GT(fs::file_size(path_), 5'000'000U);

  while (seed < 150) put("a", noise(200'000, seed++));
  EXPECT_GT(fs::file_size(path_), 16'000'000U);
  EXPECT_LT(fs::file_size(path_.string() + "-wal"), 17'000'000U);
}

TEST_F(InAFile, EverythingIsForTheOwnerAlone) {
  open();
  put("a", "text");
  EXPECT_TRUE(platform::is_private(path_.parent_path()));
  for (const char* suffix : {"", "-wal", "-shm"})
    EXPECT_TRUE(platform::is_private(path_.string() + suffix)) << suffix;
}

TEST_F(InAFile, ANewerSchemaOrAForeignDatabaseIsRefusedAndUntouched) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"CREATE TABLE notes (a)", "another program's database"},
      {text::concat("PRAGMA journal_mode = WAL; PRAGMA user_version = ", kSchemaVersion + 1),
       "is newer than this release's"}};
  for (const auto& [sql, message] : cases) {
    Database(path_).run_script(sql);
    const std::string before = files();
    EXPECT_THAT([&] { open(); }, ThrowsMessage<Error>(HasSubstr(message)));
    EXPECT_EQ(files(), before);
  }
}

TEST_F(InAFile, AnotherWritersLockStopsWritesButNotRetrieval) {
  open({.busy_timeout = 1ms});
  const std::string hash = put("a", "text");
  Database writer(path_);
  const Transaction lock(writer);
  now_ += 1h;
  EXPECT_THAT([&] { put("a", "more"); }, ThrowsMessage<Error>(HasSubstr("busyTimeoutMs")));
  EXPECT_EQ(store_->get("a", hash).original, "text");
}

TEST_F(InAFile, TheLedgerCountsTowardTheCapAndTheLongestUnusedGoesFirst) {
  open({.max_bytes = 25'000, .evicts_only_copies = true});
  for (const char* conversation : {"a", "b", "c"}) {
    now_ += 1h;
    store_->write_ledger(conversation, conversation, noise(1000, 1));
    store_->write_ledger(conversation, conversation, noise(10'000, 1));
  }
  sweep();
  EXPECT_FALSE(store_->read_ledger("a", "a"));
  EXPECT_TRUE(store_->read_ledger("b", "b") && store_->read_ledger("c", "c"));
  EXPECT_EQ(status("c", put("c", noise(10'000, 2))), Status::kFound);
  EXPECT_FALSE(store_->read_ledger("b", "b"));
  store_->purge({.content = true});
  EXPECT_EQ(store_->database().number("SELECT bytes FROM usage"), 0);
}

TEST_F(InAFile, AProjectsCapEvictsOnlyItsOwnOriginals) {
  open();
  const std::string others = put("a", "theirs");
  open({.project = "mine", .max_project_entries = 2, .evicts_only_copies = true});
  const std::vector<std::string> own{put("b", "1"), put("b", "2"), put("c", "3")};
  EXPECT_EQ(status("b", own[0]), Status::kEvicted);
  EXPECT_THAT((std::vector{status("a", others), status("b", own[1]), status("c", own[2])}),
              ::testing::Each(Status::kFound));
}

constexpr auto kDay = 24h;
constexpr auto kWeek = 7 * kDay;

TEST_F(InAFile, OriginalsAndDecisionsLastAsLongAsTheTranscript) {
  open({.ttl = kWeek});
  const std::string secret = noise(200, 1);
  const std::string early = put("a", secret);
  const fs::path transcript = save("a");
  store_->link("subagent", "a");
  const std::string subagents = put("subagent", "found");
  const std::string brief = put("a", "brief", {.ttl = 1h});
  const std::string unsaved = put("b", "no transcript");
  store_->write_ledger("a", "chain", "decisions");
  for (int year = 0; year < 2; ++year) {
    now_ += 365 * kDay;
    EXPECT_EQ(store_->totals("a").entries, 1U) << "before any sweep";
    sweep();
    EXPECT_TRUE(store_->last_view(early) && store_->last_view(subagents));
    EXPECT_TRUE(store_->read_ledger("a", "chain"));
  }
  EXPECT_EQ(status("a", brief), Status::kExpired);
  EXPECT_EQ(status("b", unsaved), Status::kExpired);

  store_->take_expired();
  fs::remove(transcript);
  now_ += kDay;
  sweep();
  EXPECT_EQ(status("a", early), Status::kExpired);
  EXPECT_EQ(store_->database().number("SELECT bytes FROM usage"), 0);
  EXPECT_THAT(store_->take_expired(), ::testing::ElementsAre("a", "subagent"));
  EXPECT_FALSE(files_hold(secret));
}

TEST_F(InAFile, AForksTranscriptKeepsItsParentsOriginals) {
  open({.ttl = kWeek});
  fs::remove(save("parent"));
  const std::string hash = put("parent", "text");
  store_->link("fork", "parent");
  save("fork");
  store_->forget("parent");
  now_ += 9 * kWeek;
  sweep();
  EXPECT_EQ(status("fork", hash), Status::kFound);
}

TEST_F(InAFile, ATranscriptWhoseFolderIsGoneCountsAsNone) {
  open({.ttl = kWeek});
  fs::remove_all(save("a").parent_path());
  const std::string hash = put("a", "text");
  now_ += 6 * kDay;
  sweep();
  EXPECT_TRUE(store_->last_view(hash));
  now_ += 2 * kDay;
  sweep();
  EXPECT_EQ(status("a", hash), Status::kExpired);
}

TEST_F(InAFile, ALifetimeThatTheUserSetsOutranksTheTranscript) {
  open({.ttl = kWeek});
  save("a");
  const std::string before = put("a", "before");
  open({.ttl = 2h, .follows_transcripts = false});
  save("a");
  const std::string after = put("a", "after");
  store_->write_ledger("a", "chain", "decisions");
  now_ += 3h;
  sweep();
  EXPECT_THAT((std::vector{status("a", before), status("a", after)}),
              ::testing::Each(Status::kExpired));
  EXPECT_FALSE(store_->read_ledger("a", "chain"));
}

TEST_P(EitherKind, AFullStoreDropsOnlyWhatAHostCanGiveBack) {
  for (const Limits& limits : {Limits{.max_entries = 2}, Limits{.max_bytes = 25'000},
                               Limits{.project = "mine", .max_project_entries = 2}}) {
    open(limits).purge({.content = true});
    store_->write_ledger("idle", "chain", "decisions");
    const std::string only = put("a", noise(10'000, 1));
    now_ += 1h;
    const std::string spare = put("a", noise(10'000, 2), {.host_has_copy = true});
    const std::string third = put("b", noise(10'000, 3));
    EXPECT_EQ(status("a", spare), Status::kEvicted);
    EXPECT_THROW(put("b", noise(10'000, 4)), StoreFull);
    EXPECT_THROW(put("b", noise(10'000, 4), {.host_has_copy = true}), StoreFull);
    store_->write_ledger("b", "more", noise(10'000, 5));
    sweep();
    EXPECT_THAT((std::vector{status("a", only), status("b", third)}),
                ::testing::Each(Status::kFound));
    EXPECT_TRUE(store_->read_ledger("idle", "chain") && store_->read_ledger("b", "more"));
    now_ += 2 * kWeek;
    EXPECT_EQ(status("b", put("b", noise(10'000, 4))), Status::kFound) << "what expired makes room";
  }
}

TEST_F(InAFile, NoStepOfASweepErasesMuch) {
  open();
  store_->atomically([&] {
    for (uint64_t i = 0; i < 200; ++i) store_->write_ledger("a", put("a", noise(2000, i)), "x");
  });
  now_ += 2 * kWeek;
  const auto rows = [&] {
    return store_->database().number("SELECT entries + (SELECT count(*) FROM ledger) FROM usage");
  };
  for (int64_t before = rows(); store_->sweep(); before = rows()) ASSERT_LE(before - rows(), 16);
  EXPECT_EQ(rows(), 0);
  EXPECT_LT(files().size(), 200'000U);
}

TEST_F(InAFile, APurgeByAgeLeavesTheDecisionsOfAConversationInUse) {
  open({.ttl = kWeek});
  const std::string old = put("busy", "old");
  store_->write_ledger("idle", "idle", "decisions");
  now_ += 2 * kDay;
  store_->write_ledger("busy", "busy", "decisions");
  store_->purge({.hashes = {old}, .unused_since = (now_ - kDay).count()});
  EXPECT_EQ(status("busy", old), Status::kDeleted);
  EXPECT_TRUE(store_->read_ledger("busy", "busy"));
  EXPECT_FALSE(store_->read_ledger("idle", "idle"));
}

TEST_F(InAFile, OffStaysOff) {
  open({.max_bytes = 1000, .evicts_only_copies = true});
  store_->set_folding("a", false);
  store_->link("subagent", "a");
  store_->write_ledger("a", "chain", noise(2000, 1));
  now_ += 1h;
  put("b", "evicts");
  now_ += 99 * kWeek;
  sweep();
  store_->purge({.conversation = "a", .content = true, .counts = true});
  EXPECT_FALSE(store_->is_folding("a") || store_->is_folding("subagent"));
  store_->set_folding("a", true);
  EXPECT_TRUE(store_->is_folding("a") && store_->is_folding("b"));
}

TEST_F(InAFile, AStoreInMemoryReadsTheSavedOneAndAddsNothingToIt) {
  open();
  const std::string hash = put("a", "saved");
  store_->write_ledger("a", "chain", "decisions");
  Store unsaved("", {});
  unsaved.fall_back_on(std::make_unique<Store>(path_, Limits(), [&] { return now_.count(); }));
  EXPECT_EQ(unsaved.get("fork", hash).status, Status::kOtherConversation);
  unsaved.link("fork", "a");
  EXPECT_EQ(unsaved.get("fork", hash).original, "saved");
  EXPECT_EQ(unsaved.read_ledger("fork", "chain")->bytes, "decisions");
  EXPECT_TRUE(unsaved.hold("fork", hash));
  EXPECT_FALSE(store_->knows("fork"));
}

TEST_F(InAFile, RenewingAFamilyKeepsAParentsOriginals) {
  open({.ttl = 10h});
  const std::string hash = put("parent", "text");
  store_->link("fork", "parent");
  for (int day = 0; day < 3; ++day) {
    now_ += 8h;
    store_->renew_family("fork");
    sweep();
  }
  EXPECT_EQ(status("fork", hash), Status::kFound);
}

}  // namespace
}  // namespace ctxfold::store
