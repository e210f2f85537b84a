#include <gmock/gmock.h>

#include <array>
#include <utility>
#include <vector>

#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using ::testing::HasSubstr;
using testing::lines;
using ::testing::Not;
using testing::word;
using text::concat;

const Request kFailedRun{.failed = true, .purpose = calls::Purpose::kRun};
const Request kFetchedLog{.purpose = calls::Purpose::kLog};

std::string lossy_view(const std::string& log, const Request& request) {
  const Outcome outcome = testing::fold_text(log, request, {.allow_lossless = false});
  EXPECT_TRUE(outcome.lossy);
  return outcome.body;
}

std::string chatter(size_t first, size_t count) {
  return lines(count, [&](size_t i) {
    return concat(word(first + i), ' ', word(first + i + 7'000), ' ', word(first + i + 9'000));
  });
}

TEST(Evidence, FailuresThatOpenAlikeKeepTheirCauses) {
  std::string log = lines(400, [](size_t i) { return "  ✓ " + word(i); });
  for (size_t i = 0; i < 40; ++i) {
    text::append(log, "\n  ", i + 1,
                 ") checkout\n\n    Error: the click timed out\n    Call log:\n",
                 lines(12, [](size_t step) { return "      - waiting for " + word(step); }),
                 "      - ", word(1'000 + i), " is in the way\n      - giving up\n",
                 lines(4, [](size_t step) { return concat("      ", step, " | await go();"); }));
  }
  const std::string view = lossy_view(log + "\n  40 failed\n", kFailedRun);
  for (size_t i = 0; i < 40; ++i) EXPECT_THAT(view, HasSubstr(word(1'000 + i) + " is in the way"));
}

TEST(Evidence, FailuresWithOneCauseAreGivenOnceAndCounted) {
  std::string log;
  for (size_t i = 0; i < 81; ++i) {
    text::append(
        log, "______ test_", word(i), " ______\n\n    def test_", word(i), "():\n",
        lines(9, [&](size_t step) { return concat("        ", word(9 * i + step), "()"); }),
        i == 70 ? "E       assert 7 == 8" : "E       KeyError: 'rate'", "\n\nt.py:", i,
        ": Error\n");
  }
  const std::string view = lossy_view(log + "==== 81 failed in 2s ====\n", kFailedRun);
  EXPECT_THAT(view, HasSubstr(concat("t.py:0: Error\n[79 more with the same message: test_",
                                     word(1), " t.py:1, test_", word(2), " t.py:2, ")));
  EXPECT_THAT(view, HasSubstr(": 69 repeated errors]\n"));
  EXPECT_THAT(view, HasSubstr("\nE       assert 7 == 8\n\nt.py:70: Error\n"));
  EXPECT_LT(view.size(), log.size() / 8);
}

TEST(Evidence, VeryLongMessagesAreTheSameOnlyIfTheirEndsAre) {
  std::string log;
  for (size_t i = 0; i < 12; ++i) {
    text::append(log, "______ test_", word(i), " ______\n\nE       AssertionError:");
    for (size_t item = 0; item < 500; ++item) text::append(log, ' ', item);
    text::append(log, i == 7 ? " is short" : " is long", "\n\nt.py:", i, ": Error\n");
  }
  EXPECT_THAT(lossy_view(log + "==== 12 failed in 2s ====\n", kFailedRun),
              HasSubstr("[10 more with the same message: "));
}

TEST(Evidence, RepeatsOfAnErrorKeepTheirPlacesInEachCompilersForm) {
  // "%" stands for the line's number.
  const std::vector<std::pair<std::string, std::string>> forms{
      {"a.ts(%,3): error TS2339: Property 'price' does not exist on type 'Item'.",
       " (21,3) (22,3)"},
      {"--- FAIL: TestSums% (0.00s)\n    a_test.go:%: open database: connection refused",
       "TestSums5 (0.00s) a_test.go:5, FAIL: TestSums6"},
      {"sums%(shop.CartTest)  Time elapsed: 0 sec  <<< ERROR!\njava.lang.IllegalStateException: no "
       "table\n\tat shop.Cart.rate(Cart.java:%)\n",
       "<<< ERROR! at shop.Cart.rate(Cart.java:5), sums6"},
      {"  %:1  error  Unexpected var, use let or const instead  no-var", " 21:1 22:1"},
      {"error[E0061]: one argument too many\n --> a.rs:%:5\n  |\nhelp: remove it\n  |\n% -     "
       "total(1, 2)\n% +     total(1)\n  |\n",
       " :21:5 :22:5"}};
  for (const auto& [form, places] : forms) {
    std::string log = "\n/srv/a.js\n";
    for (size_t line = 1; line <= 60; ++line) {
      for (const char c : form + '\n') c == '%' ? text::append(log, line) : log.push_back(c);
    }
    const std::string view = lossy_view(log + "\n60 errors\n", kFailedRun);
    EXPECT_THAT(view, HasSubstr(places));
    EXPECT_LT(view.size(), log.size() / 3) << view;
  }
}

TEST(Evidence, InPlaceOfAPreviewADistinctFailureGoesBeforeAnyRepeat) {
  const std::string log = lines(900, [](size_t i) {
    return concat("src/a.ts:", i + 1, ":3 - error TS2339: no ", i == 400 ? "weight" : "price",
                  " in Item\n\n", i + 1, "   return item.", word(i), ";\n       ~~~~\n");
  });
  Request request = kFailedRun;
  request.host_text = std::string_view(log).substr(0, 2'000);
  const std::string view = lossy_view(log + "Found 900 errors.\n", request);
  EXPECT_THAT(view, HasSubstr("no weight in Item\n\n401   return item." + word(400)));
  // No source stands under another error's headline.
  for (size_t i = 0; i < 900; ++i) {
    if (!text::contains(view, concat("item.", word(i), ';'))) continue;
    EXPECT_THAT(view, HasSubstr(concat("\nsrc/a.ts:", i + 1, ":3 - ").substr(i == 0 ? 1 : 0)));
  }
}

TEST(Evidence, InPlaceOfAPreviewADistinctFailureGoesBeforeTheCountsOfEachSuite) {
  const std::string log = lines(200, [](size_t i) {
    return concat("Running com.example.shop.checkout.pricing.", word(i),
                  "IntegrationTest\nTests run: ", i + 1,
                  ", Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.01 sec <<< FAILURE! - in "
                  "com.example.shop.checkout.pricing.",
                  word(i), "IntegrationTest\njava.lang.AssertionError: ",
                  i == 100 ? "expected:<77> but was:<8>" : "no table",
                  "\n\tat shop.Cart.rate(Cart.java:", i, ")\n");
  });
  Request request = kFailedRun;
  request.host_text = std::string_view(log).substr(0, 300);
  EXPECT_THAT(lossy_view(log + chatter(0, 200), request), HasSubstr("expected:<77> but was:<8>"));
}

TEST(Evidence, ACompilersTemplatesAndCandidatesAreThinnedLikeFrames) {
  const auto in_header = [](size_t count, std::string_view what) {
    return lines(count, [&](size_t i) {
      return concat("/usr/include/c++/12/map:", i + 1, ":7:", what, word(i),
                    "(T&&) [with T = int]'");
    });
  };
  const std::string view = lossy_view(
      concat(in_header(20, "   required from 'std::"), "a.cc:4:1:   required from here\n",
             "/usr/include/c++/12/map:9:1: error: no match\n", in_header(40, " note: candidate: '"),
             "a.cc:2:6: note: candidate: 'void own()'\n", in_header(9, " note: candidate: '")),
      kFailedRun);
  EXPECT_THAT(view,
              HasSubstr(word(19) + "(T&&) [with T = int]'\na.cc:4:1:   required from here\n"));
  EXPECT_THAT(view, HasSubstr("void own()"));
  EXPECT_THAT(view, Not(HasSubstr(word(12))));
}

TEST(Evidence, PassingTestsGoBehindTheNameOfTheirTask) {
  for (const std::string_view ending : {" test: ", ":test: ", "-1  | "}) {
    const auto task = [&](const std::string& name, const std::string& last) {
      const std::string label = concat(name, ending);
      return lines(90,
                   [&](size_t i) {
                     const std::string file =
                         concat(label, '\n', label, "test/", word(i), ".ts:\n");
                     return concat(i % 9 == 0 ? file : "", label, "(pass) ", word(i), " [2.00ms]");
                   }) +
             concat(label, last, '\n');
    };
    const std::string view =
        lossy_view(concat("$ run all\n", task("@shop/core", "it weighs 1200 g"),
                          task("packages/web", "(fail) rounds up"), task("cli", "90 passed")),
                   {.purpose = calls::Purpose::kUnknownTool});
    EXPECT_THAT(view, Not(HasSubstr(concat(ending, "(pass) ", word(45)))));
    EXPECT_THAT(view, Not(HasSubstr(concat("test/", word(18)))));
    EXPECT_THAT(view, HasSubstr(concat("\npackages/web", ending, "test/", word(81), ".ts:\n")));
    EXPECT_THAT(view, HasSubstr(concat("\n@shop/core", ending, "it weighs 1200 g\n")));
    EXPECT_THAT(view, HasSubstr(concat("\npackages/web", ending, "(fail) rounds up\n")));
  }
  const std::string checks =
      lines(200, [](size_t i) { return concat(word(i), ": ok ", i, " ms"); });
  EXPECT_FALSE(testing::fold_text(checks, {.purpose = calls::Purpose::kUnknownCommand}).lossy);
}

TEST(Evidence, BeyondTheHostsCutEachFailureGetsItsValuesBeforeAnyItsSource) {
  std::string log;
  for (size_t i = 0; i < 70; ++i) {
    text::append(
        log, "\n  ", i + 1, ") ", word(i), "\n\n    Error: not equal\n    Expected: ", 7'000 + i,
        "\n    Received: 0\n",
        lines(9,
              [&](size_t step) { return concat("      ", step, " | ", chatter(9 * i + step, 1)); }),
        "      at /app/", word(i), ".ts:3:1\n");
  }
  const std::string end = lines(2'000, [](size_t i) { return concat("Removing layer ", word(i)); });
  log += end;
  Request request = kFailedRun;
  request.host_text = end;
  const std::string view = lossy_view(log, request);
  for (size_t i = 0; i < 70; ++i) {
    EXPECT_THAT(view, HasSubstr(concat("Expected: ", 7'000 + i, "\n    Received: 0\n")));
    EXPECT_THAT(view, HasSubstr(concat("/app/", word(i), ".ts:3:1")));
  }
}

TEST(Evidence, AnErrorAmongWarningsThatTheHostWouldCutOffIsShownWithoutThem) {
  const auto report = [](size_t i) {
    return concat("a.c: In function '", word(i), "':\na.c:", i,
                  i == 900 ? ":4: error: 'limit' undeclared" : ":4: warning: unused variable",
                  "\n  ", i, " | int ", word(i), ";\n    |     ^~~~");
  };
  const std::string view = lossy_view(lines(1'200, report), kFailedRun);
  EXPECT_THAT(view, HasSubstr(report(900)));
  EXPECT_LT(view.size(), 4'000U);
}

TEST(Evidence, TheWarningsOfALinterAreItsAnswer) {
  const std::string findings = lines(150, [](size_t i) {
    return concat("  ", i + 1, ":7  warning  '", word(i), "' is never used");
  });
  EXPECT_FALSE(testing::fold_text(findings, {.purpose = calls::Purpose::kRun}).lossy);
}

TEST(Evidence, AChainOfExceptionsKeepsItsRootCauseAndLosesFrameworkFrames) {
  std::string log = lines(100, [](size_t i) { return concat("10:00:00 INFO bean ", i, " ready"); });
  for (size_t cause = 0; cause < 12; ++cause) {
    const std::string frames = lines(30, [&](size_t i) {
      return concat("\tat org.springframework.", word(i), ".Factory.get(Factory.java:", cause, i,
                    ')');
    });
    text::append(log, cause > 0 ? "Caused by: " : "", "shop.WiringException: ", word(cause), '\n',
                 frames, "\tat shop.Main.step", cause, "(Main.java:4)\n", frames);
  }
  log += lines(200, [](size_t i) { return concat("10:00:01 INFO bean ", i, " closed"); });
  const std::string view = lossy_view(log, kFailedRun);
  EXPECT_THAT(view, HasSubstr("Caused by: shop.WiringException: " + word(11)));
  EXPECT_THAT(view, HasSubstr("shop.Main.step11("));
  EXPECT_THAT(view, HasSubstr(": 30 stack frames]"));
  EXPECT_THAT(view, Not(HasSubstr(word(20) + ".Factory")));
}

TEST(Evidence, TheEndOfAFailedStepStaysWhateverItSaysAndWhateverFollows) {
  for (const char* report : {"The command \"./check\" exited with 2.", "Job ended: exit code 1",
                             "##[error]Der Vorgang wurde beendet"}) {
    const std::string log =
        concat("$ ./prepare\n", chatter(0, 900), "$ ./check\n", chatter(1'000, 900),
               "zwei Dateien weichen ab\n", report, "\n$ ./clean\n", chatter(2'000, 2'500),
               "Done. Your build exited with 1.\n");
    const std::string view = lossy_view(log, kFetchedLog);
    EXPECT_THAT(view, HasSubstr("\n$ ./check\n"));
    EXPECT_THAT(view, HasSubstr(concat(chatter(1'880, 20), "zwei Dateien weichen ab\n", report)));
    EXPECT_THAT(view, Not(HasSubstr(word(4'400))));
  }
}

TEST(Evidence, AJobAndStepLabelIsStatedWhereItChanges) {
  const auto step = [](std::string_view label, const std::string& output) {
    const text::Lines each(output);
    return lines(each.size(),
                 [&](size_t i) { return concat(label, "2031-04-05T06:07:08.1234567Z ", each[i]); });
  };
  const std::string view =
      lossy_view(step("linux\tSet up\t", chatter(0, 300)) +
                     step("linux\tCheck\t",
                          chatter(300, 300) + "##[error]Process completed with exit code 1.") +
                     step("macos\tCheck\t", chatter(600, 300)),
                 kFetchedLog);
  EXPECT_THAT(view,
              HasSubstr("[from here, lines began with \"linux\tCheck\t\"]\n" + chatter(300, 1)));
  EXPECT_THAT(view, HasSubstr(chatter(590, 10) + "##[error]"));
}

TEST(Evidence, AFailingCommandIsNeverFoldedAsProse) {
  const std::string story = lines(900, [](size_t i) {
    return concat("It was last looked at by the ", word(i), " team and seems to be in good shape.");
  });
  const Outcome outcome =
      testing::fold_text(story + "the headings are out of order\n", {.failed = true});
  EXPECT_EQ(outcome.strategy, "log");
  EXPECT_THAT(outcome.body, ::testing::EndsWith("the headings are out of order\n"));
}

TEST(Evidence, AServicesLogKeepsTheEntriesThatWereAskedAbout) {
  const std::string log = lines(600, [](size_t i) {
    return concat("2031-04-05 06:07:08 INFO job ", i, i % 12 == 5 ? " retried" : " finished");
  });
  const std::string view = lossy_view(
      log, {.query = text::Query("which were retried?"), .purpose = calls::Purpose::kLog});
  for (size_t i = 5; i < 600; i += 12)
    EXPECT_THAT(view, HasSubstr(concat("job ", i, " retried\n")));
}

TEST(Evidence, ALineThatBreaksThePatternStaysThoughItHasNoKnownWord) {
  const std::vector<std::array<std::string, 3>> runners{
      {"[+] ", " holds", "[-] tariff holds"},
      {"fine ", "", "broken tariff"},
      {"", " ... good", "tariff ... good, but late"}};
  for (const auto& runner : runners) {
    const auto usual = [&](size_t first) {
      return lines(900, [&](size_t i) { return runner[0] + word(first + i) + runner[1]; });
    };
    EXPECT_THAT(lossy_view(concat(usual(0), runner[2], '\n', usual(900), "1 failed\n"), kFailedRun),
                HasSubstr(runner[2] + '\n'));
  }
}

TEST(Evidence, ALoneSkippedTestIsNamed) {
  const std::string log = lines(400, [](size_t i) {
    return concat("test ", word(i), i == 200 ? " ... ignored" : " ... ok");
  });
  EXPECT_THAT(lossy_view(log, {.purpose = calls::Purpose::kRun}),
              HasSubstr(word(200) + " ... ignored\n"));
}

}  // namespace
}  // namespace ctxfold::fold
