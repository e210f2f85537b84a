#include <gmock/gmock.h>

#include "fold/log/line_kind.h"
#include "fold/log/templates.h"
#include "testing/matchers.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using text::concat;

const Request kFailed{.failed = true};

std::string passing(size_t count, std::string_view before = "test ",
                    std::string_view after = " ... ok") {
  return testing::lines(count, [&](size_t i) { return concat(before, testing::word(i), after); });
}

std::string stamped(std::string_view log) {
  const text::Lines lines(log);
  return testing::lines(lines.size(), [&](size_t i) {
    return concat("2031-04-05T06:07:08.", 1000000 + i, "Z ", lines[i]);
  });
}

TEST(Signals, NamesAndZeroCountsAreNotErrors) {
  for (const char* line : {"Compiling error_chain v0.1", "src/errors/fail.c", "12 passed, 0 failed",
                           "Failures: 0, Errors: 0", "gcc -Werror -Wno-error=shadow",
                           "raise ValueError(name)", R"({"error": null})", "no errors found"}) {
    EXPECT_EQ(severity_of(line), Severity::kNone) << line;
  }
  for (const char* line :
       {"a.c:1:2: error: x", "[ERROR] x", "error[E0382]: x", "TypeError: x is null",
        "--- FAIL: TestX", "not ok 3 - x", "npm ERR! x"}) {
    EXPECT_EQ(severity_of(line), Severity::kError) << line;
  }
  EXPECT_EQ(severity_of("ld: cannot find -lz"), Severity::kTrouble);
  EXPECT_EQ(severity_of("DeprecationWarning: use other"), Severity::kWarning);
  EXPECT_EQ(severity_of("  1:1  warning  Unexpected var  no-var"), Severity::kWarning);
}

TEST(LogLines, APassingTestMayHaveFailInItsName) {
  for (const char* line :
       {"test FAIL_on_error ... ok", "  ✓ reports ERROR: when it fails (2 ms)",
        "--- PASS: TestFAIL (0.00s)", "t.py::test_FAIL PASSED   [ 4%]", "ok 3 - handles FAIL"}) {
    EXPECT_EQ(classify_line(line).kind, LineKind::kPass) << line;
    EXPECT_EQ(classify_line(line).severity, Severity::kNone) << line;
  }
  EXPECT_EQ(classify_line("^[[96ma.ts^[[0m:5:6 - ^[[91merror^[[0m TS6196: unused").severity,
            Severity::kError);
}

TEST(LogLines, TemplatesIgnoreNumbersAndPathsButNotZero) {
  EXPECT_EQ(template_key("got /a/b.jar in 12 ms"), template_key("got /c/d/e.pom in  7 ms"));
  EXPECT_NE(template_key("0 failed"), template_key("3 failed"));
}

TEST(Log, EachRunnersDiagnosticBlockStaysWhole) {
  const std::vector<std::string> blocks{
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
      "Traceback (most recent call last):\n  File \"a.py\", line 3, in run\n    step()\n  File "
      "\"b.py\", line 9, in step\n    return table[key]\nKeyError: 'gone'\n",
      "______ test_sum ______\n\n    def test_sum():\n>       assert total([1]) == 2\nE       "
      "assert 1 == 2\n\nt.py:4: AssertionError\n",
      "  ● cart › adds\n\n    expect(received).toBe(expected)\n\n    Expected: 2\n    Received: "
      "1\n\n    > 4 |   expect(n).toBe(2);\n\n      at Object.<anonymous> (c.test.js:4:13)\n",
      "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 1, want 2\n        second line\n",
      "panic: assignment to entry in nil map\n\ngoroutine 6 "
      "[running]:\nx.TestPanic(0xc0)\n\t/x/x_test.go:4 +0x28\n",
      "error[E0382]: use of moved value: `v`\n --> src/a.rs:4:9\n  |\n3 |     take(v);\n  |        "
      "  - value moved here\n  = note: clone it\n",
      "---- case_9 stdout ----\nthread 'case_9' panicked at t.rs:10:23:\nassertion `left == right` "
      "failed\n  left: [1, 9]\n right: [1, 0]\n",
      "a.cc: In function 'int main()':\na.cc:3:5: error: no match for call\n    3 |     f(1);\n    "
      "  |     ^\na.cc:1:6: note: candidate: 'void f()'\n",
      "[ERROR] /w/A.java:[3,13] cannot find symbol\n  symbol:   class Missing\n  location: package "
      "w\n",
      "java.lang.IllegalStateException: closed\n\tat w.A.run(A.java:3)\n\tat "
      "w.B.main(B.java:9)\nCaused by: java.io.IOException: pipe\n\t... 2 more\n",
      "* What went wrong:\nA problem occurred with task ':app'.\n> Plugin 'x' is too old\n",
      "CMake Error at CMakeLists.txt:4 (find_package):\n  By not providing \"FindZ.cmake\" this "
      "project has asked\n\n  Add its prefix.\n",
      "a.ts:3:7 - error TS2322: Type 'string' is not assignable to type 'number'.\n\n3 const n: "
      "number = 'x';\n        ~\n"};
  for (const std::string& block : blocks) {
    const std::string log = passing(400) + block + passing(400) + "799 passed, 1 failed\n";
    const std::string view = testing::shown(log, kFailed);
    EXPECT_THAT(view, HasSubstr(block));
    EXPECT_THAT(view, HasSubstr("\n799 passed, 1 failed\n[ctxfold: log of "));
    EXPECT_LT(view.size(), log.size() / 8) << block;
  }
}

TEST(Log, AnUnknownRunnerKeepsItsFirstLineAndLastWords) {
  const std::string log =
      "the fixture set did not load\n" +
      testing::lines(
          900, [](size_t i) { return concat("scenario ", i, " went through in ", i % 7, " ms"); }) +
      "giving up on the nightly plan\n";
  const std::string view = testing::shown(log, kFailed);
  EXPECT_TRUE(view.starts_with("the fixture set did not load\n"));
  EXPECT_THAT(view, HasSubstr("giving up on the nightly plan\n"));
  EXPECT_THAT(view, testing::has_match("lines [0-9]+-[0-9]+: [0-9]+ like \"scenario"));
}

TEST(Log, ACiJobShowsTheStepThatFailedAndItsTimestampsOnce) {
  const std::string log = stamped(
      "##[group]Run ./setup\necho 'error: only if missing'\n##[endgroup]\n" +
      passing(300, "Unpacking ", " ...") + "##[group]Run make check\n##[endgroup]\n" +
      passing(300) + "the tree is not formatted\n" +
      "##[error]Process completed with exit code 1.\n" + passing(200, "cleaning up ", " now"));
  const std::string view = testing::shown(log);
  EXPECT_TRUE(view.starts_with("[timestamps left out, from 2031-04-05T06:07:08.1000000Z to "));
  EXPECT_THAT(view, HasSubstr("\n##[group]Run make check\n"));
  EXPECT_THAT(
      view,
      HasSubstr("\nthe tree is not formatted\n##[error]Process completed with exit code 1.\n"));
  EXPECT_THAT(view, Not(HasSubstr("only if missing")));
}

TEST(Log, AQueryMatchIsKept) {
  const std::string log = passing(900);
  const std::string line = concat("test ", testing::word(444), " ... ok\n");
  EXPECT_THAT(testing::shown(log), Not(HasSubstr(line)));
  EXPECT_THAT(testing::shown(log, {.query = text::Query("did " + testing::word(444) + " run?")}),
              HasSubstr(line));
}

TEST(Log, AGapSaysHowManyErrorsItHolds) {
  const std::string log = testing::lines(3000, [](size_t i) {
    return concat("a.ts(", i + 1, ",1): error TS2304: Cannot find name '", testing::word(i), "'.");
  });
  EXPECT_THAT(testing::shown(log, {.failed = true, .asked_for_less = true}),
              testing::has_match("[0-9]{4} with error words\\]"));
}

TEST(Log, TheLosslessFoldCountsRepeatsAndStatesAPrefixOnce) {
  const std::string log = "worker-1  | [INFO] start\n" + testing::lines(200, [](size_t) {
                            return "worker-1  | [WARN] queue is empty";
                          });
  EXPECT_TRUE(testing::shown(log, {}, {.allow_lossy = false})
                  .starts_with("[every line began with \"worker-1  | \"]\n[INFO] start\n[WARN] "
                               "queue is empty\n[the same line 199 more times]\n"));
}

TEST(Log, ColoursAndCrlfGiveTheSameView) {
  const std::string clean = passing(400) + "error: boom\n" + passing(400);
  const text::Lines lines(clean);
  const std::string coloured = testing::lines(
      lines.size(), [&](size_t i) { return concat("\x1b[32m", lines[i], "\x1b[0m\r"); });
  EXPECT_EQ(testing::shown(coloured), testing::shown(clean));
}

TEST(Log, RepetitiveSourceIsNoLog) {
  const std::string header =
      testing::lines(600, [](size_t i) { return concat("#define REGISTER_", i, " 0x", i, " @"); });
  EXPECT_NE(testing::fold_text(header).strategy, "log");
}

}  // namespace
}  // namespace ctxfold::fold
