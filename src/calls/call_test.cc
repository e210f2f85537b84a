#include "calls/call.h"

#include <gtest/gtest.h>

#include "calls/remarks.h"
#include "testing/samples.h"
#include "text/lines.h"

namespace ctxfold::calls {
namespace {

TEST(Tools, AreKnownByTheirWholeName) {
  for (const char* tool : {"ExitPlanMode", "plan_exit", "AskUserQuestion", "skill", "x_ask_user"})
    EXPECT_EQ(action_of(tool), Action::kDirective) << tool;
  for (const char* tool : {"terraform_plan", "mcp__planetscale__query", "plan_trip", "todoist_list",
                           "mcp__forum__get_question"})
    EXPECT_EQ(action_of(tool), Action::kOther) << tool;
}

TEST(Tools, OfOneNameAreToldApartByArgumentsAndOutput) {
  const auto numbers = [](const char* tool, const char* arguments, const char* output) {
    return describe_call(tool, arguments, "/w", {output}).numbers;
  };
  EXPECT_EQ(numbers("read", R"({"filePath": "a"})", "<path>/w/a</path>"), LineNumbers::kColon);
  EXPECT_EQ(numbers("read", R"({"file_path": "a"})", "<path>/w/a</path>"), LineNumbers::kColon);
  EXPECT_EQ(numbers("read", R"({"path": "a"})", "Read file a, lines 1-2"), LineNumbers::kColon);
  EXPECT_EQ(numbers("Read", R"({"file_path": "a"})", "1\tx"), LineNumbers::kTab);
  EXPECT_EQ(numbers("read", R"({"path": "a"})", "1: x"), LineNumbers::kNone);
  const Call view =
      describe_call("str_replace_editor", R"({"command": "view", "path": "a"})", "/w");
  EXPECT_EQ(view.action, Action::kRead);
  EXPECT_FALSE(view.host_edits_by_string);
}

TEST(Tools, PisEditsAreRead) {
  const Call call = describe_call(
      "edit", R"({"path": "a.c", "edits": [{"oldText": "x", "newText": "y"}]})", "/w");
  EXPECT_EQ(call.changes.at(0).path, "/w/a.c");
  EXPECT_EQ(call.written, std::vector<std::string>{"y"});
}

TEST(Protection, SourceFromAnUnlistedToolArrivesExact) {
  const auto protection = [](const char* tool, const char* arguments, const std::string& output) {
    return protection_of(describe_call(tool, arguments, "/w"), output);
  };
  const std::string prose = testing::sample_prose(9000, 1);
  for (const char* tool : {"view_file", "mcp__fs__read", "openFile", "repo_get_source"})
    EXPECT_EQ(protection(tool, R"({"path": "a.hs"})", prose), Protection::kAlways) << tool;
  EXPECT_EQ(protection("view_file", R"({"path": "a.log"})", prose), Protection::kUnlessData);
  for (const std::string& source :
       {testing::sample_python(9000, 1), testing::sample_typescript(9000, 1)})
    EXPECT_EQ(protection("mcp__repo__blob", R"({"id": 7})", source), Protection::kUnlessData);
  EXPECT_EQ(protection("mcp__wiki__page", R"({"id": 7})", prose), Protection::kNone);
}

TEST(ShellCalls, AListOfWordsIsQuoted) {
  const auto call = [](const std::string& words) {
    return describe_call("shell", R"({"command": )" + words + "}", "/w");
  };
  EXPECT_EQ(call(R"(["cat", "it's a.c"])").reads.at(0).path, "/w/it's a.c");
  EXPECT_TRUE(call(R"(["grep", "a > b; cat c", "d"])").paths.empty());
  EXPECT_EQ(call(R"(["git", "log", "-n", "3"])").command, "git log -n 3");
  EXPECT_EQ(call(R"(["bash", "-lc", "cat a.c"])").command, "cat a.c");
  EXPECT_TRUE(call(R"(["python", "-c", "a > b"])").changes.empty());
}

TEST(ShellCalls, AChangeFailsOnlyIfItsOwnProgramDid) {
  const auto failed = [](const std::string& command, const Outcome& outcome) {
    return describe_call("bash", R"({"command": ")" + command + R"("})", "/w", outcome)
        .changes.at(0)
        .failed;
  };
  EXPECT_FALSE(failed("sed -i s/a/b/ a.py && pytest", {"1 failed", false, 1}));
  EXPECT_FALSE(failed("sed -i s/a/b/ a.py && pytest", {"Exit code 1\n1 failed", true}));
  EXPECT_FALSE(failed("pytest > log.txt", {"", false, 1}));
  EXPECT_TRUE(failed("sed -i s/a/b a.py && pytest", {"sed: unterminated `s'", false, 1}));
  EXPECT_TRUE(failed("pytest && sed -i s/a/b/ a.py", {"1 failed", false, 1}));
  EXPECT_TRUE(failed("sed -i s/a/b/ a.py && pytest", {"The user refused this call.", true}));
}

TEST(Remarks, OfEachHostAreFound) {
  for (const char* cut :
       {"...output truncated...", "[showing lines 5-9 of 9; full output saved to /t/a]",
        "[Showing lines 5-9 of 9. Full output: /t/a]", "[output truncated; full output: /t/a]",
        "... [120 lines truncated] ...", "int a…900 tokens truncated…b;", "<persisted-output>"}) {
    const std::string output = std::string("one\n") + cut + "\ntwo\n";
    const std::vector<Remark> remarks = find_remarks(text::Lines(output));
    ASSERT_EQ(remarks.size(), 1U) << cut;
    EXPECT_TRUE(remarks[0].says_cut && remarks[0].lines.begin == 1) << cut;
  }
  const std::vector<Remark> timeout = find_remarks(
      text::Lines("a truncated b\n<shell_metadata>\nIt timed out.\n</shell_metadata>"));
  ASSERT_EQ(timeout.size(), 1U);
  EXPECT_EQ(timeout[0].lines, (text::LineRange{1, 4}));
  EXPECT_FALSE(timeout[0].says_cut);
}

}  // namespace
}  // namespace ctxfold::calls
