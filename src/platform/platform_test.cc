#include <gtest/gtest.h>

#include "platform/clock.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "testing/scratch.h"

namespace ctxfold::platform {
namespace {

using testing::Scratch;

TEST(Files, NewFoldersAndFilesAreForTheOwnerAlone) {
  const Scratch scratch;
  const auto folder = scratch.path() / "état" / "日本";
  ASSERT_FALSE(make_private_folders(folder));
  ASSERT_FALSE(make_private_folders(folder));
  ASSERT_FALSE(write_private_file(folder / "a", "one\n", Writing::kNew));
  EXPECT_TRUE(is_private(folder.parent_path()) && is_private(folder / "a"));
  EXPECT_TRUE(is_writable(folder) && is_writable(folder / "a"));
  EXPECT_EQ(write_private_file(folder / "a", "", Writing::kNew), std::errc::file_exists);
  ASSERT_FALSE(write_private_file(folder / "a", "two\r\n", Writing::kAppend));
  EXPECT_EQ(scratch.read("état/日本/a"), "one\ntwo\r\n");
  ASSERT_FALSE(write_private_file(folder / "a", "3", Writing::kReplace));
  EXPECT_EQ(scratch.read("état/日本/a"), "3");
}

TEST(Files, OnlyARegularFileBelowTheRootIsRead) {
  const Scratch scratch;
  const auto root = scratch.write("in/file", "12345").parent_path();
  std::string bytes;
  ASSERT_FALSE(read_file_below(root, root / "file", 5, bytes));
  EXPECT_EQ(bytes, "12345");
  EXPECT_EQ(read_file_below(root, root / "file", 4, bytes), std::errc::file_too_large);
  EXPECT_TRUE(read_file_below(root, root, 5, bytes));
  EXPECT_TRUE(read_file_below(root, root / "missing", 5, bytes));
  EXPECT_TRUE(read_file_below(root, scratch.write("in2/file", "1"), 5, bytes));
  EXPECT_TRUE(read_file_below(root, root / ".." / "in2" / "file", 5, bytes));
}

TEST(Folders, InsideMeansBelowAWholeName) {
  const Scratch scratch;
  const auto root = scratch.write("in/file", "").parent_path();
  EXPECT_TRUE(is_inside(root, root));
  EXPECT_TRUE(is_inside(root / "not" / "yet", root / ""));
  EXPECT_TRUE(is_inside(root, root.root_path()));
  EXPECT_FALSE(is_inside(scratch.path() / "in2", root));
  EXPECT_FALSE(is_inside(root / "..", root));
#ifdef _WIN32
  EXPECT_TRUE(is_inside(scratch.path().string() + "\\IN\\File", root));
#endif
}

TEST(Process, KnowsItsOwnExecutable) { EXPECT_EQ(own_executable().stem(), "ctxfold_tests"); }

TEST(Calendar, ReadsAndWritesUtc) {
  EXPECT_EQ(parse_utc_time("2024-02-29T23:59:58.250Z"), 1'709'251'198'000);
  EXPECT_EQ(utc_time(1'709'251'198'250, "%Y-%m-%d %H:%M:%S"), "2024-02-29 23:59:58");
  for (const char* text : {"", "2024-02-29", "yesterday"}) EXPECT_FALSE(parse_utc_time(text));
}

}  // namespace
}  // namespace ctxfold::platform
