#include <gmock/gmock.h>

#include "testing/matchers.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using ::testing::HasSubstr;
using text::concat;

std::string matches(size_t files, size_t each,
                    const std::function<std::string(const std::string&, size_t)>& line) {
  return testing::lines(files * each, [&](size_t i) {
    return line(concat("packages/server/src/", testing::word(i / each), "-2.ts"),
                10 * (i % each) + 1);
  });
}

TEST(Search, EachPathIsStatedOnceAndEveryMatchKeepsItsNumber) {
  const std::string grep = matches(6, 8, [](const std::string& path, size_t line) {
    return concat(path, '-', line, "-  // at 10:30:00\n", path, ':', line + 1,
                  ":  open(a:1:b)\n--");
  });
  const Outcome outcome = testing::fold_text(grep);
  EXPECT_FALSE(outcome.lossy);
  EXPECT_TRUE(
      outcome.body.starts_with(concat("[paths are under packages/server/src/]\n", testing::word(0),
                                      "-2.ts:\n1-  // at 10:30:00\n2:  open(a:1:b)\n--\n11-")));
  EXPECT_EQ(text::count_lines(outcome.body), text::count_lines(grep) + 7);
}

TEST(Search, TheHostsFormatsAndWindowsPathsAreRead) {
  const auto headed = [](std::string_view colon, std::string_view indent, std::string_view blank) {
    return "Found 90 matches\n" + matches(6, 15, [&](const std::string& path, size_t line) {
             return concat(line == 1 ? concat(path, colon, '\n') : "", indent, "Line ", line,
                           ": use(it)", blank);
           });
  };
  for (const std::string& grep : {headed(":", "  ", "\n"), headed("", "", "")}) {
    EXPECT_THAT(testing::shown(grep), HasSubstr("-2.ts:\n1:use(it)\n11:use(it)\n"));
  }
  const std::string windows = testing::lines(
      60, [](size_t i) { return concat(R"(C:\My Work\server\main.cs:)", i + 1, ":use(it)\r"); });
  EXPECT_TRUE(
      testing::shown(windows).starts_with("C:\\My Work\\server\\main.cs:\n1:use(it)\n2:use(it)\n"));
}

TEST(Search, AFileListIsGroupedByFolder) {
  const std::string list = testing::lines(80, [](size_t i) {
    return concat("src/main/java/org/example/", i < 40 ? "api/" : "core/", testing::word(i),
                  ".java");
  });
  EXPECT_THAT(testing::shown(list), HasSubstr(concat("src/main/java/org/example/core/:\n  ",
                                                     testing::word(40), ".java\n")));
}

TEST(Search, OnlyVeryLargeResultsAreCappedAndThenWithCounts) {
  const auto grep = [](size_t each) {
    return matches(20, each, [](const std::string& path, size_t line) {
      return concat(path, ':', line, ":  const value = open(name);");
    });
  };
  EXPECT_FALSE(testing::fold_text(grep(50)).lossy);
  const std::string view = testing::shown(grep(500));
  EXPECT_THAT(view, testing::has_match("lines [0-9]+-500: 4[0-9]+ more matches\\]"));
  EXPECT_THAT(view, HasSubstr(testing::word(19) + "-2.ts:\n"));
}

TEST(Search, CompilerErrorsAreALog) {
  EXPECT_EQ(
      testing::fold_text(
          testing::lines(
              900, [](size_t i) { return concat("src/a.c:", i + 1, ":5: error: no such member"); }))
          .strategy,
      "log");
}

TEST(Search, AFileThatIsSpeltInFullAndInShortHasOneHeading) {
  const std::string grep = matches(1, 20, [](const std::string& path, size_t line) {
    return concat("/home/a/shop/", path, '-', line, "-before\n", path, ':', line + 1, ":found");
  });
  EXPECT_TRUE(testing::shown(grep).starts_with(
      concat("[paths are under /home/a/shop/]\npackages/server/src/", testing::word(0),
             "-2.ts:\n1-before\n2:found\n")));
}

TEST(Search, AClockTimeIsNoLineNumber) {
  for (const char* start : {"02/Apr/2031:10:", "worker.a/2031-04-02T10:", "7:2031-04-02 10:"}) {
    const std::string grep = testing::lines(
        40, [&](size_t i) { return concat(start, 10 + i, ":00 retry of ", testing::word(i)); });
    EXPECT_EQ(testing::shown(grep, {.purpose = calls::Purpose::kAnswer}), grep);
  }
}

}  // namespace
}  // namespace ctxfold::fold
