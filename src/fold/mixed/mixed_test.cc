#include <gmock/gmock.h>

#include "testing/samples.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using testing::fold_text;
using ::testing::HasSubstr;
using testing::lines;
using testing::shown;
using text::concat;

TEST(Mixed, EachSectionIsFoldedAsItsOwnKind) {
  const Outcome outcome = fold_text(testing::sample_mixed(80'000, 1));
  EXPECT_EQ(outcome.strategy, "mixed");
  for (const char* part : {"--- parcels ---\n", " rows of {\"id\":?",
                           "--- weights ---\nid,kind,weight,note\n", "--- log ---\n", " ERROR ["})
    EXPECT_THAT(outcome.body, HasSubstr(part));
}

TEST(Mixed, MarksCountLinesFromTheTopOfTheOutput) {
  const std::string text = concat("HTTP/2 200\ncontent-type: application/json\n\n{\n\"body\": \"",
                                  std::string(20'000, 'x'), "\"\n}\nexit 0\n");
  EXPECT_THAT(shown(text), ::testing::StartsWith(
                               "HTTP/2 200\ncontent-type: application/json\n\n{\"body\":\"xx"));
  EXPECT_THAT(shown(text), HasSubstr("x[… line 5: "));
  EXPECT_THAT(shown(text), HasSubstr("\"}\nexit 0\n"));
}

TEST(Mixed, ALogWithALittleJsonIsALog) {
  EXPECT_EQ(fold_text(testing::sample_json(1'000, 1) + testing::sample_log(20'000, 1)).strategy,
            "log");
}

TEST(Mixed, DataQuotedInAFileIsReadExactly) {
  const std::string json = testing::sample_json(30'000, 1);
  const std::string code =
      lines(40, [](size_t i) { return concat("check(", testing::word(i), ")"); });
  EXPECT_TRUE(fold_text("==> a.json <==\n" + json, {}, {.data_only = true}).folded());
  EXPECT_FALSE(fold_text("```json\n" + json + "```\n", {}, {.data_only = true}).folded());
  EXPECT_FALSE(fold_text("DATA = '''\n" + json + "'''\n" + code, {}, {.data_only = true}).folded());
}

}  // namespace
}  // namespace ctxfold::fold
