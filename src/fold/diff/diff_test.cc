#include <gmock/gmock.h>

#include "testing/matchers.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using testing::fold_text;
using ::testing::HasSubstr;
using testing::lines;
using ::testing::Not;
using testing::shown;
using text::concat;

std::string header(const std::string& path) {
  return concat("diff --git a/", path, " b/", path, "\n--- a/", path, "\n+++ b/", path, '\n');
}

// One changed line between `context` lines on each side.
std::string hunk(const std::string& change, size_t context = 3) {
  const std::string around =
      lines(context, [](size_t i) { return concat("   unchanged_line(", i, ");"); });
  return concat("@@ -9,", 2 * context + 1, " +9,", 2 * context + 1, " @@\n", around, "--- old\n+",
                change, '\n', around);
}

std::string hunks(size_t count, const std::string& name) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += hunk(concat(name, '_', i, "();"));
  return text;
}

TEST(Diff, AnOrdinaryDiffStaysExact) {
  std::string diff;
  for (size_t i = 0; i < 30; ++i) diff += header(concat("file", i, ".c")) + hunks(6, "step");
  const Outcome outcome = fold_text(diff);
  EXPECT_EQ(outcome.strategy, "diff");
  EXPECT_FALSE(outcome.folded());
}

TEST(Diff, WideContextShrinksUnlessItWasAskedFor) {
  const std::string diff = header("a.c") + hunk("go();", 100) + "\\ No newline at end of file\n";
  EXPECT_THAT(shown(diff), HasSubstr("@@\n[… lines 5-102]\n   unchanged_line(98);\n   "
                                     "unchanged_line(99);\n--- old\n+go();\n"));
  EXPECT_THAT(shown(diff), HasSubstr("]\n\\ No newline at end of file\n"));
  EXPECT_EQ(shown(diff, {.command = "git diff -U100"}), diff);
}

TEST(Diff, ALockfileIsCountedButForWhatWasAskedAbout) {
  const std::string diff = header("web/yarn.lock") + hunks(40, "dep") + hunk("leftpad 2.0") +
                           header("a.c") + hunks(1, "step");
  EXPECT_THAT(shown(diff), HasSubstr("+++ b/web/yarn.lock\n[… lines 4-372: +41 -41]\n" +
                                     header("a.c") + hunks(1, "step")));
  EXPECT_THAT(shown(diff, {.query = text::Query("upgrade leftpad")}), HasSubstr("+leftpad 2.0\n"));
}

TEST(Diff, AVeryLargeDiffKeepsRiskThenMatchesAndNamesTheRest) {
  std::string diff;
  for (size_t i = 0; i < 50; ++i)
    diff += header(concat("file", i, ".c")) + hunks(14, concat("step", i));
  diff += header("login.c") + hunk("checkPassword(user);") + header("cart.c") +
          hunk("apply_coupon();") + header("dull.c") + hunk("tidy();");
  const std::string view = shown(diff, {.query = text::Query("the coupon")});
  for (const char* kept : {"+checkPassword(user);", "+apply_coupon();", "+step0_0();",
                           "+step0_13();", "diff --git a/dull.c"})
    EXPECT_THAT(view, HasSubstr(kept));
  EXPECT_THAT(view, Not(HasSubstr("+tidy();")));
}

TEST(Diff, APatchQuotedInAFileIsReadExactly) {
  const std::string patch = header("yarn.lock") + hunks(40, "dep");
  EXPECT_TRUE(fold_text(patch, {}, {.data_only = true}).folded());
  EXPECT_FALSE(fold_text("PATCH = '''\n" + patch + "'''\n", {}, {.data_only = true}).folded());
}

TEST(Diff, AChangeOfLineEndsOrOfTheFinalNewlineStaysVisible) {
  const std::string endings = "@@ -1 +1 @@\n-exec ./serve\n+exec ./serve\r\n";
  const std::string newline = "@@ -1 +1 @@\n-last\n\\ No newline at end of file\n+last\n";
  const Outcome outcome = fold_text(header("yarn.lock") + hunks(40, "dep") + header("run.sh") +
                                    endings + header("a.txt") + newline);
  EXPECT_THAT(outcome.body, HasSubstr(endings + header("a.txt") + newline));
}

TEST(Diff, AFileOfALongHistoryKeepsItsCommit) {
  std::string history;
  for (size_t i = 0; i < 200; ++i) {
    history += concat("commit ", i, "\n\n    ", std::string(200, 'x'), "\n\n",
                      header(concat('f', i, ".c")),
                      i == 150 ? hunk("checkPassword();") : hunks(2, "step"));
  }
  EXPECT_THAT(shown(history), testing::has_match("commit 150\n[^\n]*\ndiff --git a/f150"));
}

}  // namespace
}  // namespace ctxfold::fold
