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

  testing::Agent agent;
};

TEST_F(Pointers, AFirstReadArrivesExactAndASecondPointsAtIt) {
  EXPECT_TRUE(arrives_exact(agent.read("src/a.py")));
  const Part again = agent.read("src/a.py");
  const std::string view = send(again);
  EXPECT_THAT(view,
              HasSubstr("[… lines 1-88: same as lines 1-88 in the read of a.py, 1 call back]"));
  EXPECT_EQ(agent.retrieve(view), again.text);
}

TEST_F(Pointers, AReadAfterAnEditCostsOnlyWhatChanged) {
  send(agent.read("src/a.py"));
  send(agent.edit("src/a.py", 40, "    added = True"));
  const std::string view = send(agent.read("src/a.py"));
  EXPECT_THAT(view, HasSubstr("\n41:     added = True\n[… lines 42-89: same as lines 41-88 in the "
                              "read of a.py, 2 calls back]"));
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
                        "\" in the read of a.py"));
}

TEST_F(Pointers, AReadOrDiffPointsAtWhatTheAgentWrote) {
  const std::vector<std::string> file = testing::source_lines(4, 2);
  send(agent.write("b.py", file));
  EXPECT_THAT(send(agent.read("b.py")),
              HasSubstr("[… lines 1-44: same as your write of b.py, 1 call back]"));
  const std::string diff = "--- /dev/null\n+++ b/b.py\n@@ -0,0 +1,44 @@\n" +
                           testing::lines(file.size(), [&](size_t i) { return "+" + file[i]; });
  EXPECT_THAT(send(agent.shell("git diff", diff)),
              HasSubstr("@@\n[… lines 4-47: added, same as your write of b.py"));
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
  EXPECT_THAT(view, HasSubstr("all lines: same as the output of `make`, 1 call back"));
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
