#include <gmock/gmock.h>

#include <random>

#include "testing/agent.h"
#include "testing/matchers.h"
#include "testing/reader.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using text::concat;

class LineNumbers : public ::testing::Test {
 protected:
  std::string send(Part part) {
    agent.step({std::move(part)});
    return agent.sent().back();
  }
  bool arrives_exact(const Part& part) { return send(part) == part.text; }

  // Lines that no other call has shown, after their numbers.
  std::string numbered(std::string_view padding, std::string_view separator) {
    return testing::lines(60, [&](size_t i) {
      return concat(padding, i + 10, separator, "\tcall(", testing::word(++words), ");");
    });
  }

  testing::Agent agent;
  size_t words = 0;
};

TEST_F(LineNumbers, StayOnTheFirstTheLastAndEveryTwentiethLine) {
  for (size_t i = 0; i < 50; ++i) agent.files["a.c"].push_back(concat("line", i + 1, "();"));
  const Part read = agent.read("a.c");
  const std::string view = send(read);
  EXPECT_THAT(
      view, StartsWith("<path>a.c</path>\n<type>file</type>\n<content>\n1: line1();\nline2();\n"));
  EXPECT_THAT(view, HasSubstr("\nline20();\n21: line21();\nline22();\n"));
  EXPECT_THAT(view, HasSubstr("\nline49();\n50: line50();\n\n(End of file)\n</content>\n"
                              "[ctxfold: only some lines numbered; hash="));
  EXPECT_EQ(agent.retrieve(view), read.text);
}

TEST_F(LineNumbers, AnEmptyLineEndsWithItsColonAndOneOfSpacesKeepsThem) {
  for (size_t i = 0; i < 50; ++i) agent.files["a.c"].push_back(concat("line", i + 1, "();"));
  agent.files["a.c"][2] = "";
  agent.files["a.c"][4] = "  ";
  EXPECT_THAT(send(agent.read("a.c")), HasSubstr("\nline2();\n3:\nline4();\n5:   \nline6();\n"));
}

TEST_F(LineNumbers, EveryLineAndItsNumberCanBeToldWhateverTheFileHolds) {
  const std::vector<std::string> hard{"",
                                      " ",
                                      "\r",
                                      "12: a",
                                      "7\tb",
                                      "  3→c",
                                      "[… lines 1-2]",
                                      "\tx\r",
                                      "[ctxfold hash=0123456789abcdef01234567]",
                                      "</content>",
                                      "(End of file)"};
  std::mt19937_64 random(1);
  for (size_t file = 0; file < 40; ++file) {
    std::vector<std::string>& lines = agent.files[concat(file)];
    for (size_t i = 0; i < 300; ++i)
      lines.push_back(random() % 9 == 0 ? hard[random() % hard.size()]
                                        : concat("\tuse(", testing::word(++words), ");"));
    const Part read = agent.read(concat(file), 1 + random() % 100, 100 + random() % 200);
    const std::string view = send(read);
    ASSERT_THAT(view, HasSubstr("only some lines numbered"));
    ASSERT_EQ(testing::lines_shown(view), testing::lines_shown(read.text));
  }
}

TEST_F(LineNumbers, AreThinnedInEachHostsFormat) {
  EXPECT_THAT(send(agent.call("Read", R"({"file_path": "a"})", numbered("", "\t"))),
              testing::has_match("^10\t\tcall[^\n]*\n\tcall"));
  EXPECT_THAT(send(agent.call("Read", R"({"file_path": "b"})", numbered("    ", "→"))),
              testing::has_match("^10→\tcall[^\n]*\n\tcall"));
  EXPECT_THAT(send(agent.call("read", R"({"path": "c"})",
                              "Read file c, lines 10-69\n" + numbered("", ": "))),
              testing::has_match("\n10: \tcall[^\n]*\n\tcall"));
}

TEST_F(LineNumbers, StayWhereTheAgentAskedForThemOrMayEditByThem) {
  EXPECT_TRUE(arrives_exact(agent.shell("nl -ba a.c", numbered("    ", "\t"))));
  EXPECT_TRUE(arrives_exact(agent.shell("cat -n b.c", numbered("    ", "\t"))));
  EXPECT_TRUE(arrives_exact(agent.call("str_replace_editor", R"({"command": "view", "path": "c"})",
                                       numbered("    ", "  "))));
  EXPECT_TRUE(arrives_exact(agent.call("fs_read_file", R"({"path": "d"})", numbered("", ": "))));
  // Pi numbers no lines, so these numbers are the file's own text.
  EXPECT_TRUE(arrives_exact(agent.call("read", R"({"path": "e"})", numbered("", ": "))));
}

TEST_F(LineNumbers, StayOnRequest) {
  for (const char* options :
       {R"("lineNumbers": "full")", R"("profile": "legacy")", R"("skipTools": ["read"])"}) {
    agent.restart(options);
    EXPECT_TRUE(arrives_exact(agent.call("Read", R"({"file_path": "a"})", numbered("", "\t"))))
        << options;
  }
}

}  // namespace
}  // namespace ctxfold::history
