#include "store/retrieval.h"

#include <gmock/gmock.h>

#include <random>

#include "testing/views.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::store {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string rows(size_t count) {
  return testing::lines(count, [](size_t i) { return text::concat("row ", i + 1, '.'); });
}

std::string read(const Retrieval& request, std::string_view original = rows(100),
                 const Entry& entry = {.tool = "bash"}) {
  return read_part(request, entry, original);
}

// Lines from empty to longer than a page, of every width of character.
std::string awkward_text(std::mt19937_64& random, bool valid) {
  const std::vector<std::string_view> pieces{"needle ", "a",       "中文",    "😀",
                                             "\r",      "\x1b[0m", "\x80\xBF"};
  const size_t longest = std::array<size_t, 4>{2, 30, 900, 40'000}.at(random() % 4);
  const size_t bytes = 1 + random() % 120'000;
  std::string text;
  while (text.size() < bytes) {
    for (size_t left = random() % longest; left > 0; --left)
      text += pieces[random() % (pieces.size() - (valid ? 1 : 0))];
    text += '\n';
  }
  return random() % 2 == 0 ? text : text + "end";
}

void expect_fits_hosts(const std::string& reply) {
  EXPECT_LE(reply.size(), 50'000U);
  EXPECT_LT(text::count_lines(reply), 2000U);
}

TEST(Retrieval, RangesAreExactLinesUnderAHeader) {
  EXPECT_EQ(read({.start_line = 2, .end_line = 3}, "a\nb\r\n\x1b[1mc\nd"),
            "[lines 2-3 of 4]\nb\r\n\x1b[1mc\n");
  EXPECT_EQ(read({.start_line = 99, .end_line = 500}),
            "[lines 99-100 of 100]\nrow 99.\nrow 100.\n");
  EXPECT_EQ(read({.start_line = 7, .lines = 1}), "[lines 7-7 of 100]\nrow 7.\n");
  EXPECT_EQ(read({.lines = 1}), "[lines 1-1 of 100]\nrow 1.\n");
  EXPECT_EQ(read({.mode = " Tail", .lines = 1}), "[lines 100-100 of 100]\nrow 100.\n");
  for (const Retrieval& request : {Retrieval{.start_line = 101}, {.start_line = 5, .end_line = 4}})
    EXPECT_EQ(read(request), "[No such lines: the original has lines 1-100.]");
}

TEST(Retrieval, AListingKeepsItsFilesLineNumbers) {
  const std::string listing = "<file>\n40: a\n41: b\n</file>\n";
  EXPECT_EQ(read({.start_line = 41, .end_line = 41}, listing, {.first_number = 39}),
            "[lines 41-41 of 41]\n41: b\n");
  EXPECT_EQ(read({.query = "b", .context_lines = 0}, listing, {.first_number = 39}),
            "[1 of 1 matching line]\n41: b\n");
}

TEST(Retrieval, ABareCallGivesBothEnds) {
  EXPECT_THAT(read({}), AllOf(StartsWith("[bash output: lines 1-100, 792 bytes]\n1: row 1.\n"),
                              HasSubstr("12: row 12.\n--\n89: row 89.\n"), HasSubstr("row 100.")));
}

TEST(Retrieval, AQueryShowsContextAndSaysWhereToGoOn) {
  EXPECT_EQ(read({.query = "0.", .context_lines = 1, .max_matches = 2}),
            "[2 of 10 matching lines]\n9: row 9.\n10: row 10.\n11: row 11.\n--\n"
            "19: row 19.\n20: row 20.\n21: row 21.\n[The next match is on line 30.]");
  EXPECT_EQ(read({.query = "x", .context_lines = 1}, "x\nx\na\nx\n"),
            "[3 of 3 matching lines]\n1: x\n2: x\n3: a\n4: x\n");
  EXPECT_THAT(read({.query = "absent"}), StartsWith("[No match in 100 lines."));
  EXPECT_THAT(read({.mode = "query"}), HasSubstr("needs a query"));
}

TEST(Retrieval, AQueryIgnoresCaseWidthAndColoursAndFallsBackOnWords) {
  const std::string text =
      "ОШИБКА сети\nＴｉｍｅｏｕｔ\n数据库连接失败\nlink \x1b[31mfailed\x1b[0m\n";
  const std::vector<std::pair<const char*, const char*>> cases{{"ошибка", "1: "},
                                                               {"timeout", "2: "},
                                                               {"连接失败的原因", "3: "},
                                                               {"link failed", "4: "},
                                                               {"why the link has failed", "4: "},
                                                               {"nothing|timeout", "2: "}};
  for (const auto& [query, row] : cases) {
    EXPECT_THAT(read({.query = query, .context_lines = 0}, text),
                StartsWith(text::concat("[1 of 1 matching line]\n", row)));
  }
}

TEST(Retrieval, AMatchIsShownHoweverLongItsLineAndItsContext) {
  const std::string filler(5000, 'x');
  const std::string text = text::concat(filler, '\n', filler, " Needle ", filler, '\n', filler);
  for (const char* query : {"needle", "the lost needle"}) {
    for (const size_t max_chars : {300, 1500, 12'000}) {
      EXPECT_THAT(read({.query = query, .max_chars = max_chars}, text),
                  AllOf(StartsWith("[1 of 1"), HasSubstr(" Needle ")));
    }
  }
}

TEST(Retrieval, OneLineJsonIsReadByItsLineViewEvenBeforeInstructions) {
  std::string json = "[0";
  for (int i = 1; i < 200; ++i) text::append(json, ",{\"id\":", i, '}');
  for (const std::string& original :
       {json + ']', json + "]\n\n<system-reminder>\nHi\n</system-reminder>"}) {
    EXPECT_THAT(read({.start_line = 7, .end_line = 7}, original), EndsWith("]\n{\"id\":5},\n"));
    EXPECT_EQ(read({.mode = "full"}, original), original);
  }
}

TEST(Retrieval, ARulesDefaultsYieldToTheCallAndNeverCutFull) {
  const Entry entry{.default_mode = "tail", .max_chars = 300};
  const std::string text = rows(100);
  EXPECT_THAT(read({}, text, entry), AllOf(EndsWith("row 100.\n"), Not(HasSubstr("row 60."))));
  EXPECT_THAT(read({.max_chars = 2000}, text, entry), HasSubstr("row 60."));
  EXPECT_EQ(read({.mode = "full"}, text, entry), text);
  EXPECT_THROW(read({.mode = "all"}), Error);
}

TEST(Retrieval, EveryReplyStaysWithinItsBounds) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const bool valid = seed % 2 == 0;
    const std::string original = awkward_text(random, valid);
    for (const char* mode : {"summary", "query", "range", "head", "tail", "full"}) {
      const auto start = static_cast<int64_t>(1 + random() % text::count_lines(original));
      const size_t max_chars = 1 + random() % (size_t{4} << random() % 17);
      const std::string reply = read({.mode = mode,
                                      .query = "needle",
                                      .start_line = start,
                                      .end_line = start + 5000,
                                      .lines = 1 + random() % 5000,
                                      .context_lines = random() % 9,
                                      .max_matches = 1 + random() % 5000,
                                      .max_chars = max_chars},
                                     original);
      ASSERT_LE(text::count_characters(text::to_valid_utf8(reply)), max_chars) << mode;
      ASSERT_TRUE(!valid || text::is_valid_utf8(reply)) << mode;
      expect_fits_hosts(reply);
    }
  }
}

TEST(Retrieval, PagesFitAndAddUpToTheOriginal) {
  size_t most_pages = 0;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const std::string original = awkward_text(random, seed % 2 == 0);
    std::string joined;
    size_t page = 1;
    for (bool more = true; more; ++page) {
      const std::string reply = read({.page = page}, original);
      expect_fits_hosts(reply);
      ASSERT_TRUE(seed % 2 != 0 || text::is_valid_utf8(reply));
      joined += reply.substr(0, reply.rfind("\n[page "));
      more = reply.ends_with(text::concat("page=", page + 1, ']'));
    }
    ASSERT_TRUE(joined == original);
    EXPECT_THAT(read({.page = page}, original), StartsWith("[There is no page"));
    EXPECT_TRUE(read({.mode = "full", .paged = false}, original) == original);
    most_pages = std::max(most_pages, page - 1);
  }
  EXPECT_GT(most_pages, 3U);
}

TEST(Retrieval, ARangeThatIsCutNamesTheNextLine) {
  EXPECT_THAT(read({.start_line = 1, .end_line = 3000}, rows(3000)),
              EndsWith("row 1988.\n[Cut at the size limit; go on with startLine=1989.]"));
}

TEST(Retrieval, AQueryFindsWordsInOtherEncodings) {
  std::string wide = "\xFF\xFE";
  for (const char c : std::string("fine\nERROR: no card\n")) text::append(wide, c, '\0');
  EXPECT_THAT(read({.query = "error", .context_lines = 0}, wide),
              StartsWith("[1 of 1 matching line]\n2: "));
  EXPECT_THAT(read({.query = "échec", .context_lines = 0},
                   "fine\nun \xE9"
                   "chec\nchec\n"),
              StartsWith("[1 of 1 matching line]\n2: "));
}

}  // namespace
}  // namespace ctxfold::store
