#include "store/database.h"

#include <gtest/gtest.h>
#include <sqlite3.h>

#include "ctxfold/ctxfold.h"
#include "testing/scratch.h"

namespace ctxfold::store {
namespace {

class Journal : public ::testing::Test {
 protected:
  static std::string mode_of(Database& database) {
    std::string mode;
    database.query("PRAGMA journal_mode").next(mode);
    return mode;
  }

  testing::Scratch scratch_;
  std::filesystem::path file_ = scratch_.path() / "store.sqlite";
};

TEST(Database, LinksAnSqliteWithoutTheRaceOnResettingTheLog) {
  EXPECT_GE(sqlite3_libversion_number(), 3'051'003);
}

TEST_F(Journal, AStoreLeavesItsLogForGoodOnceItIsSeenOnANetwork) {
  {
    Database local(file_);
    sqlite3_db_config(local.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    local.choose_journal(true, false);
    local.run_script("CREATE TABLE kept (n); INSERT INTO kept VALUES (7)");
    EXPECT_EQ(mode_of(local), "wal");
  }
  Database remote(file_);
  remote.choose_journal(false, true);
  EXPECT_EQ(mode_of(remote), "delete");
  EXPECT_EQ(remote.number("SELECT n FROM kept"), 7);
  EXPECT_FALSE(exists(scratch_.path() / "store.sqlite-shm"));

  Database server(file_);
  server.choose_journal(false, false);
  EXPECT_EQ(mode_of(server), "delete");
}

TEST_F(Journal, ALogInUseIsNotJoinedOverANetwork) {
  Database older(file_);
  older.choose_journal(true, false);
  older.run_script("CREATE TABLE kept (n)");
  Database remote(file_);
  EXPECT_THROW(remote.choose_journal(false, true), Error);
}

}  // namespace
}  // namespace ctxfold::store
