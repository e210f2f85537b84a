#include <gmock/gmock.h>

#include "testing/agent.h"
#include "testing/samples.h"
#include "testing/views.h"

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
  send(agent.read("src/a.py"));
  const std::string view = send(agent.read("src/a.py", 45, 30));
  EXPECT_THAT(view, HasSubstr("[… lines 45-74: "));
  EXPECT_THAT(agent.retrieve(view, {.start_line = 45, .end_line = 45}),
              EndsWith("]\n45: " + agent.files["src/a.py"][44] + "\n"));
}

TEST_F(Pointers, SpansAreFoundBetweenShellReadsAndToolReads) {
  send(agent.cat("src/a.py"));
  EXPECT_THAT(send(agent.read("src/a.py", 23, 40)),
              HasSubstr("same as the 40 lines from \"" + agent.files["src/a.py"][22] +
                        "\" in the read of src/a.py"));
}

TEST_F(Pointers, AReadOrDiffPointsAtWhatTheAgentWrote) {
  const std::vector<std::string> file = testing::source_lines(4, 2);
  send(agent.write("b.py", file));
  EXPECT_THAT(send(agent.read("b.py")),
              HasSubstr("[… lines 1-44: same as what you wrote to b.py]"));
  const std::string diff = "--- /dev/null\n+++ b/b.py\n@@ -0,0 +1,44 @@\n" +
                           testing::lines(file.size(), [&](size_t i) { return "+" + file[i]; });
  EXPECT_THAT(send(agent.shell("git diff", diff)),
              HasSubstr("@@\n[… lines 4-47: added, same as what you wrote to b.py"));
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
                              "[… lines 45-88: same as in the read of src/a.py marked " +
                              second.substr(second.find("hash=") + 5, 6) +
                              "]\n"
                              "[… lines 89-132: same as in the previous read of src/a.py]\n133: "));
}

TEST_F(Pointers, AQuotationOccursOnceInItsTarget) {
  std::vector<std::string>& file = agent.files["src/a.py"];
  for (size_t line = 10; line < file.size(); line += 11)
    file[line] = "@the_same_decorator(everywhere=True)";
  send(agent.cat("src/a.py"));
  EXPECT_THAT(
      send(agent.read("src/a.py", 22, 40)),
      HasSubstr("22: " + file[21] + "\n[… lines 23-61: same as the 39 lines from \"" + file[22]));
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
      20, [](size_t i) { return "checked " + testing::word(i) + " with no findings"; });
  send(agent.shell("check", lines + "took 2 s\nCommand exited with code 3\n"));
  EXPECT_THAT(send(agent.shell("check", lines + "took 3 s\nCommand exited with code 3\n")),
              ::testing::StartsWith("[… lines 1-20: same as the first 20 lines of the output of "
                                    "`check`]\ntook 3 s\nCommand exited with code 3\n"));
}

TEST_F(Pointers, ALogWithNoUniqueLineIsPointedAtByItsLines) {
  const std::string lines =
      testing::lines(20, [](size_t) { return "warning: unused import of os"; });
  send(agent.shell("lint", "run 1\n" + lines));
  EXPECT_THAT(send(agent.shell("lint", "run 2\n" + lines)),
              HasSubstr("same as lines 2-21 of the output of `lint`]"));
}

TEST_F(Pointers, AskingAgainForWhatWasJustPointedToGivesItInFull) {
  send(agent.read("src/a.py"));
  agent.idle_steps(2);
  EXPECT_FALSE(arrives_exact(agent.read("src/a.py")));
  EXPECT_TRUE(arrives_exact(agent.read("src/a.py", 10, 50)));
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

TEST_F(Pointers, AnEchoedToDoListPointsAtItsOwnCall) {
  const std::string list = "[" +
                           testing::lines(20,
                                          [](size_t i) {
                                            return R"({"content": "Port )" + testing::word(i) +
                                                   R"(", "status": "pending"},)";
                                          }) +
                           "{}]";
  EXPECT_THAT(send(agent.call("todowrite", R"({"todos":)" + list + "}", list)),
              HasSubstr("same as this call's todos"));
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
