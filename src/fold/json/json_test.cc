#include <gmock/gmock.h>

#include <array>
#include <random>

#include "fold/json/notation.h"
#include "testing/matchers.h"
#include "testing/samples.h"
#include "testing/views.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::fold {
namespace {

using testing::fold_text;
using ::testing::HasSubstr;
using testing::lines;
using ::testing::Not;
using testing::shown;
using text::concat;

std::string compact(std::string_view json) {
  return fold_text(json, {}, {.any_saving = true, .allow_lossy = false}).body;
}

std::string orders(size_t count, size_t odd_one, const std::string& odd_fields) {
  return lines(count, [&](size_t i) {
    return concat(R"({"id":"order-)", i, "\",",
                  i == odd_one ? odd_fields : concat(R"("status":200,"ms":)", 20 + i % 30), '}');
  });
}

TEST(Json, ATableStatesCommonFieldsOnceAndRespellsNothing) {
  const std::string json = lines(12, [](size_t i) {
    const std::array notes{R"("note": null, )", R"("note": "", )", ""};
    return concat(R"({"id": 900719925474099)", 30 + i, R"(, "kind": "pod", )", notes[i % 3],
                  R"("cost": {"net": 1.)", i, R"(0, "unit": "\u20ac"}})");
  });
  EXPECT_THAT(
      compact(json),
      HasSubstr(
          R"([12 rows of {"id":?,"kind":"pod","note":?,"cost":{"net":?,"unit":"\u20ac"}})"
          "\n90071992547409930,null,1.00\n90071992547409931,\"\",1.10\n90071992547409932,,1.20\n"));
}

// Writes one random value twice: with and without white space.
void write_random(std::mt19937_64& random, size_t depth, bool object, std::string& loose,
                  std::string& tight) {
  const std::array scalars{"null",   "true",         "-0.10e+2",          "\"\"",
                           R"("?")", R"("a,\"]\\")", R"("[3 rows of {")", "{}",
                           "[]"};
  const auto add = [&](std::string_view token) {
    text::append(loose, token, random() % 2 == 0 ? "\n" : "   ");
    tight += token;
  };
  if (depth == 0) return add(scalars[random() % scalars.size()]);
  add(object ? "{" : "[");
  for (size_t i = 0, count = object ? 3 : 3 + random() % 6; i < count; ++i) {
    if (random() % 6 == 0) continue;
    if (!tight.ends_with('[') && !tight.ends_with('{')) add(",");
    if (object) add(concat("\"a_long_key?", random() % 50 == 0 ? 0 : i, "\":"));
    write_random(random, object && random() % 2 == 0 ? 0 : depth - 1, !object || random() % 2 == 0,
                 loose, tight);
  }
  add(object ? "}" : "]");
}

TEST(Json, TheNotationGivesAnyValueBack) {
  size_t tables = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    std::mt19937_64 random(seed);
    std::string loose;
    std::string tight;
    write_random(random, 4, seed % 2 == 0, loose, tight);
    const Document document(loose);
    const JsonView view = write_notation(document, JsonTree(document.text()), 1, {}, {});
    tables += view.has_table ? 1 : 0;
    ASSERT_EQ(read_notation(view.text), tight) << view.text;
  }
  EXPECT_GT(tables, 100U);
}

TEST(Json, KeepsErrorsOutliersAndMatchesAmongManyRows) {
  EXPECT_THAT(shown(orders(3000, 1717, R"("status":503,"ms":25)")),
              HasSubstr("\"order-1717\",503"));
  EXPECT_THAT(shown(orders(3000, 1717, R"("status":200,"ms":9000)")), HasSubstr("\"order-1717\""));
  EXPECT_THAT(shown(orders(3000, 0, R"("ms":1)")), Not(HasSubstr("order-1717")));
  EXPECT_THAT(shown(orders(3000, 0, R"("ms":1)"), {.query = text::Query("find order 1717")}),
              HasSubstr("order-1717"));
}

// 4,000 orders, of which every `period`th has the odd fields.
std::string orders_with_every(size_t period, const std::string& odd_fields) {
  return lines(4000, [&](size_t i) {
    return concat(R"({"id":"order-)", i, "\",",
                  i % period == 7 ? odd_fields : R"("status":200,"ms":20,"to":"depot")", '}');
  });
}

void expect_every(size_t period, const std::string& view) {
  for (size_t i = 7; i < 4000; i += period) ASSERT_THAT(view, HasSubstr(concat("order-", i, '"')));
  EXPECT_THAT(view, HasSubstr("[… lines"));
}

TEST(Json, KeepsEveryErrorOutlierAndMatchThatFits) {
  expect_every(10, shown(orders_with_every(10, R"("status":503,"ms":20,"to":"depot")")));
  expect_every(23, shown(orders_with_every(23, R"("status":200,"ms":20,"to":"harbour")"),
                         {.query = text::Query("orders for the harbour")}));
  // Thirteen values in a column make it one of numbers, and not of categories.
  expect_every(21, shown(lines(4000, [](size_t i) {
                 return concat(R"({"id":"order-)", i, R"(","ms":)", i % 21 == 7 ? 9000 : i % 13,
                               '}');
               })));
}

TEST(Json, SamplesErrorsThatAreTooCommonToTellRowsApart) {
  const std::string view = shown(lines(900, [](size_t i) {
    return concat(R"({"id":"order-)", i, R"(","error":")", i == 451 ? "disk full" : "late", "\"}");
  }));
  EXPECT_THAT(view, HasSubstr("disk full"));
  EXPECT_THAT(view, HasSubstr(" with errors]"));
  EXPECT_LT(view.size(), 10'000U);
}

TEST(Json, OpensTheWayToADeepError) {
  const std::string json =
      concat("{\n",
             lines(400,
                   [](size_t i) {
                     return concat("\"job", i, R"(":{"log":")", std::string(200, 'x'),
                                   R"(","last":{"run":{"error":)",
                                   i == 222 ? "\"disk is full\"" : "null", "}}},");
                   }),
             "\"count\":400}");
  EXPECT_THAT(shown(json), HasSubstr(R"("last":{"run":{"error":"disk is full"}})"));
}

TEST(Json, CountsTheErrorsThatDoNotFit) {
  const std::string json =
      lines(5000, [](size_t i) { return concat(R"({"level":"error","n":)", i, '}'); });
  EXPECT_THAT(shown(json), testing::has_match("rows; level: [0-9]+ × error\\]"));
}

TEST(Json, ACutAnswerKeepsEveryValueThatTheHostWouldShowAndTheErrorsBeyond) {
  const auto note = [](size_t i) { return concat(testing::word(i), std::string(260, 'y'), '"'); };
  const auto machine = [&](size_t i) {
    return concat(std::string(40, ' '), "{\n    \"id\": \"m", i,
                  "\",\n    \"state\": ", i == 70 ? "\"FAILED\"" : "\"up\"",
                  ",\n    \"owner\": {\n      \"note\": \"", note(i), "\n    }\n  }",
                  i < 399 ? "," : "");
  };
  const std::string json = concat("[\n", lines(400, machine), "]\n");
  const std::string_view end = std::string_view(json).substr(json.find(machine(300)));
  const std::string view = shown(json, {.purpose = calls::Purpose::kAnswer, .host_text = end},
                                 {.host_tokens = text::estimate_tokens(end)});
  for (size_t i = 300; i < 400; ++i) ASSERT_THAT(view, HasSubstr(note(i)));
  EXPECT_THAT(view, HasSubstr("\"m70\""));
  EXPECT_THAT(view, Not(HasSubstr("\"m200\"")));
}

TEST(Json, CutsALongStringBetweenEscapes) {
  std::string body;
  for (int i = 0; i < 4000; ++i) body += "\\u00e9";
  EXPECT_THAT(shown(concat("{\n\"body\": \"", body, "\"\n}")), HasSubstr("\\u00e9[… line 2: "));
}

TEST(Json, HonoursTheCaps) {
  const std::string view =
      shown(orders(300, 0, concat(R"("status":200,"ms":")", std::string(300, 'y'), '"')),
            {.settings = {.max_rows = 5, .max_cell_chars = 10}});
  EXPECT_THAT(view, HasSubstr("\"yyyyyyyyyy[… line 1: 290 more bytes]\""));
  EXPECT_LE(text::count_lines(view), 16U);
}

TEST(Json, AConfigurationFileIsReadExactly) {
  EXPECT_EQ(fold_text(testing::sample_json(3'000, 1), {}, {.data_only = true}).reason,
            "exact_read");
  EXPECT_EQ(fold_text(testing::sample_json(30'000, 1), {}, {.data_only = true}).reason, "folded");
}

TEST(Json, TurnsDownWhatIsNotJson) {
  for (const std::string& text :
       {std::string("{\"a\": 1,}"), std::string("{\"a\": 1} // note }"), std::string("[1] [x]"),
        std::string(100'000, '[') + std::string(100'000, ']')}) {
    EXPECT_THAT(fold_text(text).strategy, Not(HasSubstr("json")));
  }
}

TEST(Json, NanAndInfinityAreNumbersThatStandOut) {
  for (const std::string value : {"NaN", "Infinity", "-Infinity"}) {
    EXPECT_THAT(shown(orders(3000, 1717, R"("status":200,"ms":)" + value)),
                HasSubstr("\"order-1717\"," + value + '\n'));
  }
}

}  // namespace
}  // namespace ctxfold::fold
