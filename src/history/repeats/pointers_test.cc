#include <gmock/gmock.h>

#include <algorithm>

#include "testing/agent.h"
#include "testing/samples.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class Pointers : public ::testing::Test {
 protected:
  Pointers() { agent.files["src/a.py"] = testing::source_lines(8, 1); }

  // What is sent for a call made in a step of its own.
  std::string send(Part part) {
    agent.step({std::move(part)});
    return agent.sent().back();
  }
  bool arrives_exact(const Part& part) { return send(part) == part.text; }

  testing::Agent agent{R"("lineNumbers": "full")"};
};

TEST_F(Pointers, AFirstReadArrivesExactAndASecondPointsAtIt) {
  EXPECT_TRUE(arrives_exact(agent.read("src/a.py")));
  const Part again = agent.read("src/a.py");
  const std::string view = send(again);
  EXPECT_THAT(view, HasSubstr("[… lines 1-88: same as in the read of src/a.py]"));
  EXPECT_EQ(agent.retrieve(view), again.text);
}

TEST_F(Pointers, AReadAfterAnEditCostsOnlyWhatChanged) {
  send(agent.read("src/a.py"));
  send(agent.edit("src/a.py", 40, "    added = True"));
  const std::string view = send(agent.read("src/a.py"));
  EXPECT_THAT(
      view, HasSubstr("\n41:     added = True\n[… lines 42-89: same as lines 41-88 in that read]"));
  EXPECT_LT(view.size(), 500U);
}

TEST_F(Pointers, GapsOfAReadAreRetrievedByTheFilesOwnLineNumbers) {
  agent.files["src/a.py"] = testing::source_lines(16, 1);
  send(agent.read("src/a.py"));
  const std::string view = send(agent.read("src/a.py", 45, 100));
  EXPECT_THAT(view, HasSubstr("[… lines 45-144: "));
  EXPECT_THAT(agent.retrieve(view, {.start_line = 45, .end_line = 45}),
              EndsWith("]\n45: " + agent.files["src/a.py"][44] + "\n"));
}

TEST_F(Pointers, SpansAreFoundBetweenShellReadsAndToolReads) {
  const std::vector<std::string>& file = agent.files["src/a.py"] = testing::source_lines(16, 1);
  send(agent.cat("src/a.py"));
  EXPECT_THAT(send(agent.read("src/a.py", 23)),
              HasSubstr("[… lines 23-176: same as the lines from \"" + file[22] +
                        "\" to the end in the read of src/a.py]"));
  const std::string numbered = testing::lines(file.size(), [&](size_t i) {
    const std::string number = std::to_string(i + 1);
    return std::string(6 - number.size(), ' ') + number + '\t' + file[i];
  });
  agent.idle_steps(3);
  EXPECT_THAT(send(agent.shell("nl -ba src/a.py", numbered)), HasSubstr("[… lines 1-176: same as"));
}

TEST_F(Pointers, AReadPointsAtWhatTheAgentWrote) {
  send(agent.write("b.py", testing::source_lines(4, 2)));
  EXPECT_THAT(send(agent.read("b.py")),
              HasSubstr("[… lines 1-44: same as what you wrote to b.py]"));
}

TEST_F(Pointers, AToolThatAlwaysNumbersMayDoSoInAnOlderForm) {
  const std::vector<std::string> lines = testing::source_lines(4, 2);
  send(agent.write("b.py", lines));
  std::string listing;
  for (size_t i = 0; i < lines.size(); ++i)
    text::append(listing, "000", i + 1, "| ", lines[i], '\n');
  EXPECT_THAT(send(agent.call("read", R"({"filePath": "b.py"})", listing)),
              HasSubstr("same as what you wrote to b.py]"));
}

TEST_F(Pointers, WhatIsAskedForToCheckItArrivesAsText) {
  const std::vector<std::string> file = testing::source_lines(8, 2);
  send(agent.write("b.py", file));
  const std::string diff = "--- /dev/null\n+++ b/b.py\n@@ -0,0 +1,88 @@\n" +
                           testing::lines(file.size(), [&](size_t i) { return "+" + file[i]; });
  for (int time = 0; time < 2; ++time) {
    EXPECT_TRUE(arrives_exact(agent.shell("git diff", diff)));
    EXPECT_TRUE(arrives_exact(agent.read("b.py", 5, time == 0 ? 40 : 30)));
    EXPECT_TRUE(arrives_exact(agent.shell(
        "tail -n 30 b.py", testing::lines(30, [&](size_t i) { return file[58 + i]; }))));
  }
}

TEST_F(Pointers, ARepeatedDiffKeepsItsHeadersAndChangesAndLosesOnlyLongContext) {
  std::string name = testing::lines(12, [](size_t i) { return testing::word(i); });
  std::ranges::replace(name, '\n', '/');
  const auto rows = [](std::string_view sign, size_t count, size_t seed) {
    return testing::lines(count, [&](size_t i) {
      return text::concat(sign, "call_", testing::word(seed + i), "(order, limit);");
    });
  };
  for (const std::string signs : {"+", "-", " +"}) {
    const size_t seed = 1000 * (signs.size() + static_cast<size_t>(signs[0]));
    const std::string header =
        text::concat("diff --git a/", name, " b/", name, "\n--- a/", name, "\n+++ b/", name,
                     signs.size() == 1 ? "\n@@ -1 +1 @@\n" : "\n@@@ -1 -1 +1 @@@\n");
    const std::string changes = rows(signs, 30, seed + 100) + "\n\\ No newline at end of file\n" +
                                rows(signs, 30, seed + 200);
    const std::string diff = text::concat(header, rows("  ", 60, seed), changes);
    agent.idle_steps(3);
    send(agent.shell("git diff -U60", diff));
    const std::string view = send(agent.shell("git diff -U60 HEAD", diff));
    EXPECT_THAT(view,
                ::testing::StartsWith(header + rows("  ", 3, seed) + "[… lines 8-61: same as"));
    EXPECT_THAT(view, HasSubstr("]\n" + rows("  ", 3, seed + 57) + changes));
  }
}

TEST_F(Pointers, AnOutputThatRepeatsItselfPointsAtItsOwnLinesButAFileDoesNot) {
  const std::string block = testing::lines(
      30, [](size_t i) { return "checked " + testing::word(i) + " with no findings"; });
  const std::string output = "run 1\n" + block + "run 2\n" + block + "run 3\n" + block + "done\n";
  const std::string words =
      text::concat(": same as the lines from \"checked ", testing::word(0), " with");
  const std::string view = send(agent.shell("./check", output));
  EXPECT_THAT(view, ::testing::StartsWith("run 1\n" + block + "run 2\n[… lines 33-62" + words));
  EXPECT_THAT(view, HasSubstr(" in this output above]\nrun 3\n[… lines 64-93" + words));
  EXPECT_EQ(agent.retrieve(view), output);
  testing::Agent other;
  other.step({other.shell("cat checks.txt", output)});
  EXPECT_EQ(other.sent().back(), output);
}

TEST_F(Pointers, RegroupedMatchesPointAtEarlierOnesAndKeepTheirFile) {
  const auto matches = [](const std::string& file, size_t count, size_t seed) {
    return testing::lines(count, [&](size_t i) {
      return text::concat(file, ':', i + 1, ":  retry(", testing::word(seed + i), ");");
    });
  };
  const std::string known = matches("source/upload/client.c", 40, 0);
  send(agent.shell("grep -rn retry source", known + matches("source/upload/queue.c", 30, 100)));
  const std::string output = known + matches("source/upload/queue.c", 31, 100);
  const std::string view = send(agent.shell("grep -rn 'retry(' .", output));
  EXPECT_THAT(view, HasSubstr("[… same as the lines from "));
  EXPECT_THAT(view,
              HasSubstr("in the output of `grep -rn retry source`]\nsource/upload/queue.c:\n"));
  EXPECT_THAT(view, HasSubstr("\n31:  retry(" + testing::word(130)));
  EXPECT_EQ(view.find("[ctxfold"), view.rfind("[ctxfold"));
  EXPECT_EQ(agent.retrieve(view), output);
}

TEST_F(Pointers, AreFewAndLong) {
  std::vector<std::string>& file = agent.files["src/a.py"] = testing::source_lines(60, 1);
  send(agent.read("src/a.py"));
  for (size_t line = 0; line < file.size(); line += 44) file[line] += " # changed";
  const std::string view = send(agent.read("src/a.py"));
  EXPECT_EQ(std::ranges::count_if(text::split(view, '\n'),
                                  [](std::string_view line) { return line.starts_with("[… "); }),
            8);
  agent.idle_steps(3);
  for (size_t line = 0; line < file.size(); line += 5) file[line] += " # again";
  EXPECT_TRUE(arrives_exact(agent.read("src/a.py")));
}

TEST_F(Pointers, NameNoFileThatTheCommandDoesNotName) {
  size_t seed = 10;
  for (const std::string command :
       {"for f in *.py; do cat $f; done", "cat \"${file}\"", "find . -exec cat {} +", "cat *.py",
        "ls | xargs -I % cat %", "cd $dir; cat b.py"}) {
    agent.files["b.py"] = testing::source_lines(8, ++seed);
    send(agent.shell(command, agent.cat("b.py").text));
    EXPECT_THAT(send(agent.read("b.py")), HasSubstr("same as the output of `" + command + '`'));
    agent.idle_steps(3);
  }
}

TEST_F(Pointers, TheTargetIsToldFromOtherReadsOfItsFile) {
  agent.restart("");
  agent.files["src/a.py"] = testing::source_lines(16, 1);
  for (const size_t first : {1, 45, 89}) send(agent.read("src/a.py", first, 44));
  agent.files["web/a.py"] = testing::source_lines(8, 2);
  send(agent.read("web/a.py"));
  const std::string second = agent.sent()[1];
  const std::string view = send(agent.read("src/a.py"));
  EXPECT_THAT(view, HasSubstr("[… lines 1-44: same as in the first read of src/a.py]\n"
                              "[… lines 45-88: same as in an earlier read of src/a.py marked " +
                              second.substr(second.find("hash=") + 5, 6) +
                              "]\n"
                              "[… lines 89-132: same as in the previous read of src/a.py]\n133: "));
}

TEST_F(Pointers, AQuotationOccursOnceInItsTarget) {
  std::vector<std::string>& file = agent.files["src/a.py"] = testing::source_lines(16, 1);
  for (size_t line = 10; line < file.size(); line += 11)
    file[line] = "@the_same_decorator(everywhere=True)";
  send(agent.cat("src/a.py"));
  EXPECT_THAT(
      send(agent.read("src/a.py", 22)),
      HasSubstr("22: " + file[21] + "\n[… lines 23-176: same as the lines from \"" + file[22]));
}

TEST_F(Pointers, APointerIntoArgumentsGivesWayWhenTheHostChangesThem) {
  send(agent.write("b.py", testing::source_lines(4, 2)));
  const Part read = agent.read("b.py");
  EXPECT_FALSE(arrives_exact(read));
  agent.messages[1].parts[0].arguments = R"({"filePath": "b.py", "content": "[removed]"})";
  agent.resend_all();
  agent.request();
  EXPECT_EQ(agent.sent().back(), read.text);
}

TEST_F(Pointers, ARerunShowsWhatChangedAndTheHostsRemark) {
  const std::string lines = testing::lines(
      40, [](size_t i) { return "checked " + testing::word(i) + " with no findings"; });
  send(agent.shell("check", lines + "took 2 s\nCommand exited with code 3\n"));
  EXPECT_THAT(
      send(agent.shell("check", lines + "took 3 s\nCommand exited with code 3\n")),
      ::testing::StartsWith("[… lines 1-40: same as the lines from the start to \"checked " +
                            testing::word(39) +
                            " with no findings\" in the output of "
                            "`check`]\ntook 3 s\nCommand exited with code 3\n"));
}

TEST_F(Pointers, NeverAskTheReaderToCountLines) {
  const std::string lines = testing::lines(
      60, [](size_t i) { return "warning: unused import of " + testing::word(i % 2); });
  send(agent.call("lint", "{}", "run 1\n" + lines + "took 1 s\n"));
  EXPECT_THAT(send(agent.call("lint", "{}", "run 2\n" + lines + "took 2 s\n")),
              Not(HasSubstr("same as")));
}

TEST_F(Pointers, AskingAgainForWhatWasJustPointedToGivesItInFull) {
  send(agent.read("src/a.py"));
  agent.idle_steps(2);
  EXPECT_FALSE(arrives_exact(agent.read("src/a.py")));
  EXPECT_TRUE(arrives_exact(agent.read("src/a.py", 2)));
  agent.request();
  EXPECT_THAT(agent.engine->report(agent.conversation), HasSubstr("1 repeated read"));
}

TEST_F(Pointers, AReadAfterAFailedEditComesInFull) {
  send(agent.read("src/a.py"));
  send(agent.failed_edit("src/a.py"));
  EXPECT_TRUE(arrives_exact(agent.read("src/a.py")));
}

TEST_F(Pointers, LinesThatDifferInTheirEndingAreNotTheSame) {
  send(agent.read("src/a.py"));
  for (std::string& line : agent.files["src/a.py"]) line += '\r';
  EXPECT_TRUE(arrives_exact(agent.cat("src/a.py")));
}

TEST_F(Pointers, InstructionsThatTheHostAppendedStay) {
  const std::string reminder =
      "<system-reminder>\n" + testing::sample_prose(900, 1) + "</system-reminder>";
  for (int time = 0; time < 2; ++time) {
    Part part = agent.read("src/a.py");
    part.text += "\n\n" + reminder;
    EXPECT_THAT(send(part), EndsWith(reminder));
  }
  EXPECT_THAT(agent.sent().back(), HasSubstr("same as"));
}

TEST_F(Pointers, ARepeatedViewKeepsTheHashOfItsOriginal) {
  const std::string log = testing::sample_log(40'000, 1);
  send(agent.shell("make", log));
  const std::string view = send(agent.shell("make", log));
  EXPECT_THAT(view, HasSubstr("all lines: same as the output of `make`]"));
  EXPECT_EQ(agent.retrieve(view), log);
}

TEST_F(Pointers, ARepeatedViewOfACutOutputHasOneMarkerWhichSaysSo) {
  const std::string output =
      testing::lines(80,
                     [](size_t i) {
                       return text::concat("source/upload/client.c:", i + 1, ":  retry(",
                                           testing::word(i), ");");
                     }) +
      "(Results truncated. Use a narrower path.)\n";
  const std::string first = send(agent.call("grep", R"({"pattern": "retry"})", output));
  ASSERT_THAT(first, HasSubstr("the part that was truncated"));
  EXPECT_EQ(
      send(agent.call("grep", R"({"pattern": "retry"})", output)),
      "[… all lines: same as the grep result for retry]\n" + first.substr(first.find("(Results")));
}

TEST_F(Pointers, AnEchoedToDoListPointsAtItsOwnCall) {
  const std::string list = "[" +
                           testing::lines(20,
                                          [](size_t i) {
                                            return R"({"content": "Port )" + testing::word(i) +
                                                   R"(", "status": "pending"},)";
                                          }) +
                           "{}]";
  EXPECT_THAT(send(agent.call("todowrite", R"({"todos":)" + list + "}", list)),
              HasSubstr("this call's todos, as JSON"));
}

TEST_F(Pointers, RetrievalsSkillsAndPreservedToolsNeverBecomePointers) {
  agent.restart(R"("skipTools": ["exact_*"])");
  const std::string text = agent.cat("src/a.py").text;
  send(agent.cat("src/a.py"));
  for (const char* tool :
       {"headroom_retrieve", "mcp__ctxfold__headroom_retrieve", "skill", "exact_export"}) {
    EXPECT_EQ(send(agent.call(tool, "{}", text)), text) << tool;
  }
}

TEST_F(Pointers, ARepairEndsAlsoWhereTheOutputQuotesAPointer) {
  const std::string lines = agent.cat("src/a.py").text;
  const std::string quoting =
      lines + "[… lines 1-2: same as in an earlier read of x marked abcdef]\n";
  send(agent.cat("src/a.py"));
  send(agent.call("show", "{}", "first\n" + lines));
  send(agent.call("show", R"({"again": true})", quoting));
  agent.messages[2].parts[0].cleared = true;
  agent.resend_all();
  agent.request();
  EXPECT_THAT(agent.sent().back(), HasSubstr("marked abcdef]"));
}

TEST_F(Pointers, APointerIsRepairedWhenTheHostClearsItsTarget) {
  send(agent.read("src/a.py"));
  const Part again = agent.read("src/a.py");
  EXPECT_THAT(send(again), Not(HasSubstr("measure(")));
  agent.messages[1].parts[0].cleared = true;
  agent.resend_all();
  agent.request();
  EXPECT_EQ(agent.sent().back(), again.text);
}

}  // namespace
}  // namespace ctxfold::history
