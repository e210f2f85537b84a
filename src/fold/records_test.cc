// Over generated tables and JSON: a row stands under its own header, the largest number stays, and
// every row that fails or is unusual is either shown or counted by its status.
#include <gmock/gmock.h>

#include <array>
#include <map>
#include <random>

#include "fold/numbers.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using text::concat;

TEST(Numbers, AreReadWithTheirUnits) {
  EXPECT_EQ(magnitude_of("4.5G"), 4.5e9);
  EXPECT_EQ(magnitude_of("250ms"), 0.25);
  EXPECT_EQ(magnitude_of("1,024"), 1'024);
  EXPECT_EQ(magnitude_of("-1,5"), -1.5);
  for (const char* word : {"1.2.3", "3f9a61", "10:15", "NaN"})
    EXPECT_FALSE(magnitude_of(word)) << word;
}

TEST(Numbers, AHugeOneDoesNotHideALargeOne) {
  std::vector<double> sample{1e12, 900};
  for (int i = 0; i < 100; ++i) sample.push_back(40 + i % 20);
  const NumberSpread spread(sample);
  EXPECT_EQ(spread.oddness(59), 0);
  EXPECT_GT(spread.oddness(900), 0);
  EXPECT_GT(spread.oddness(1e12), spread.oddness(900));
}

enum class Form { kCsv, kPipes, kAligned, kJson };

std::string write_row(Form form, const std::array<std::string, 3>& cells) {
  const auto padded = [](const std::string& cell) {
    return cell + std::string(18 - cell.size(), ' ');
  };
  if (form == Form::kCsv) return concat(cells[0], ',', cells[1], ',', cells[2], '\n');
  if (form == Form::kPipes) return concat('|', cells[0], '|', cells[1], '|', cells[2], "|\n");
  if (form == Form::kAligned) return concat(padded(cells[0]), padded(cells[1]), cells[2], '\n');
  return concat(R"({"name":")", cells[0], R"(","status":")", cells[1], R"(","size":)", cells[2],
                "}\n");
}

std::string write_header(Form form, const std::string& name) {
  if (form == Form::kJson) return "";
  return write_row(form, {name, "STATUS", "SIZE"}) +
         (form == Form::kPipes ? "|---|---|---|\n" : "");
}

// The rows with a status: those that are shown, and those that marks count.
size_t rows_accounted_for(std::string_view view, const std::string& status) {
  size_t rows = 0;
  for (std::string_view line : text::split(view, '\n')) {
    if (!text::contains(line, status)) continue;
    line = line.substr(0, line.find(" × " + status));
    const bool is_mark = line.starts_with("[… ");
    line.remove_prefix(line.rfind(' ') + 1);
    rows += is_mark ? text::consume_number(line).value_or(0) : 1;
  }
  return rows;
}

class GeneratedRecords : public ::testing::TestWithParam<Form> {};

TEST_P(GeneratedRecords, ShowOrCountEveryUnusualRow) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const size_t count = 900 + random() % 3'000;
    const size_t huge = random() % count;
    const size_t one_in = 3 + random() % 40;
    std::map<std::string, size_t> statuses;
    std::string output = write_header(GetParam(), "NAME");
    for (size_t i = 0; i < count; ++i) {
      const std::array<std::string, 3> unusual{"Evicted", "Pending", "FAILED"};
      const std::string status = random() % one_in == 0 ? unusual[random() % 3] : "Running";
      ++statuses[status];
      output += write_row(
          GetParam(), {testing::word(i), status, concat(i == huge ? 7'654'321 : random() % 900)});
    }
    const Outcome outcome = testing::fold_text(output, {}, {.allow_lossless = false});
    ASSERT_TRUE(outcome.lossy);
    EXPECT_TRUE(text::contains(outcome.body, "7654321"));
    for (const std::string status : {"Evicted", "Pending", "FAILED"})
      EXPECT_EQ(rows_accounted_for(outcome.body, status), statuses[status]) << status;
  }
}

TEST_P(GeneratedRecords, ShowEveryRowThatWasAskedAbout) {
  std::string output = write_header(GetParam(), "NAME");
  for (size_t i = 0; i < 600; ++i)
    output +=
        write_row(GetParam(),
                  {testing::word(i),
                   std::array{"static", "masked", "linked", "alias", "enabled"}[i % 5], concat(i)});
  const std::string view = testing::shown(output, {.query = text::Query("which are enabled?")});
  for (size_t i = 4; i < 600; i += 5) ASSERT_TRUE(text::contains(view, testing::word(i))) << i;
}

INSTANTIATE_TEST_SUITE_P(EveryForm, GeneratedRecords,
                         ::testing::Values(Form::kCsv, Form::kPipes, Form::kAligned, Form::kJson));

TEST(GeneratedTables, ShowEachRowUnderItsOwnHeader) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const auto form = static_cast<Form>(seed % 3);
    std::string output;
    for (const char table : std::string("ABCD").substr(0, 2 + random() % 3)) {
      if (table != 'A' && seed % 2 == 0) output += '\n';
      output += write_header(form, concat("TABLE", table));
      for (size_t left = 300 + random() % 400; left > 0; --left)
        output +=
            write_row(form, {concat("row", table, testing::word(left)), "Running", concat(left)});
    }
    const Outcome outcome = testing::fold_text(output, {}, {.allow_lossless = false});
    ASSERT_TRUE(outcome.lossy);
    char header = 0;
    for (std::string_view line : text::split(outcome.body, '\n')) {
      text::consume(line, "|");
      if (text::consume(line, "TABLE")) header = line[0];
      if (text::consume(line, "row")) {
        ASSERT_EQ(line[0], header) << line;
      }
    }
  }
}

}  // namespace
}  // namespace ctxfold::fold
