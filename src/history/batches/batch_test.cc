#include <gmock/gmock.h>

#include "models/meter.h"
#include "testing/agent.h"
#include "testing/matchers.h"
#include "testing/samples.h"
#include "testing/views.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

using ::testing::HasSubstr;
using text::concat;

class OldResults : public ::testing::Test {
 protected:
  void read(const std::string& path) {
    agent.files[path] = testing::source_lines(20, agent.files.size() + 1);
    agent.step({agent.read(path)});
  }
  // A batch costs nothing once the cache has gone cold.
  void take_a_break() {
    agent.idle_steps(5);
    agent.user("Go on.", 600);
  }
  std::string left_of(Part part, const std::string& spoken_of = "") {
    agent.step({std::move(part)});
    const size_t index = agent.sent().size() - 1;
    agent.step({{.text = "I will look at " + spoken_of}});
    take_a_break();
    EXPECT_TRUE(is_folded(index));
    return agent.sent()[index];
  }
  bool is_folded(size_t result) const {
    return text::contains(agent.sent().at(result), " folded, ");
  }
  size_t tokens_sent() const {
    size_t tokens = 0;
    for (const std::string& text : agent.sent()) tokens += text::estimate_tokens(text);
    return tokens;
  }

  testing::Agent agent{
      R"("toolPolicy": {"rules": [{"tools": ["*"], "action": "compress", "minimum": {"tokens": 99999, "chars": 999999}}]})"};
};

TEST_F(OldResults, AFileThatTheUserNamedStaysUntilItHasBeenEdited) {
  agent.user(R"(Fix `Src\a.py`, and see b.py.)");
  for (const char* path : {"src/a.py", "lib/b.py", "test/a.py", "lib/ab.py"}) read(path);
  take_a_break();
  EXPECT_THAT((std::vector{is_folded(0), is_folded(1), is_folded(2), is_folded(3)}),
              ::testing::ElementsAre(false, false, true, true));
  agent.step({agent.edit("src/a.py", 3, "x")});
  take_a_break();
  EXPECT_TRUE(is_folded(0));
}

TEST_F(OldResults, ALongRunOfLargeReadsIsFoldedFromItsStartWhileTheCacheIsWarm) {
  agent.model = {.input_price = 3, .cache_read_price = 0.3, .cache_write_price = 3.75};
  for (size_t file = 0; file < 40; ++file) read(concat("src/f", file, ".py"));
  EXPECT_TRUE(is_folded(0));
}

TEST_F(OldResults, ReasoningThatOnlyTheProviderCountsMakesARewriteTooDear) {
  agent.model = {.input_price = 3, .cache_read_price = 0.3, .cache_write_price = 3.75};
  for (size_t file = 0; file < 40; ++file) {
    const std::string path = concat("src/f", file, ".py");
    agent.files[path] = testing::source_lines(20, file + 1);
    const Usage usage{.cache_read = 7000 + tokens_sent() + 20'000 * file};
    const Part read = agent.read(path);
    agent.messages.push_back({.role = Message::Role::kAssistant, .parts = {read}, .usage = usage});
    agent.request();
  }
  EXPECT_FALSE(is_folded(0));
}

TEST_F(OldResults, AFileOnTheToDoListStaysWhileItsItemIsOpen) {
  const auto list = [&](const char* status) {
    agent.step({agent.call(
        "todowrite", concat(R"({"todos": [{"content": "Edit a.py", "status": ")", status, "\"}]}"),
        "ok")});
    take_a_break();
  };
  read("a.py");
  list("pending");
  EXPECT_FALSE(is_folded(0));
  list("completed");
  EXPECT_TRUE(is_folded(0));
}

TEST_F(OldResults, ALightStepThatOutlastsTheCacheGetsItsBatch) {
  read("src/a.py");
  agent.idle_steps(5);
  const Plan before = agent.step({agent.shell("true", "")});
  ASSERT_GT(before.light_step_ms, 0);
  const int64_t start = agent.messages.back().ended_ms;
  agent.messages.push_back({Message::Role::kAssistant,
                            {agent.shell("make", "Done.")},
                            start,
                            start + before.light_step_ms + 1});
  agent.request();
  EXPECT_TRUE(is_folded(0));
}

TEST_F(OldResults, AnOutputIsLightForOneStepAndOnlyIfItRepeatsNothing) {
  read("a.py");
  const auto is_light = [&](const Part& part) {
    return agent.engine->fold(ToolOutput::of(part, agent.conversation, "")).is_light;
  };
  const Part first = agent.shell("./describe", testing::sample_prose(3000, 1));
  EXPECT_FALSE(is_light(agent.cat("a.py")));
  Part read_again = agent.read("a.py");
  read_again.arguments = R"({"path": "a.py"})";  // only the output says whose tool this is
  EXPECT_FALSE(is_light(read_again));
  ASSERT_TRUE(is_light(first));
  EXPECT_TRUE(agent.step({first}).replacements.empty());
  agent.step({first});  // some providers use a call's id again
  EXPECT_THAT(agent.sent().back(), HasSubstr("same as"));
}

TEST_F(OldResults, NoStepIsLightWhereAFoldMayBeDueAtOnce) {
  const auto next_may_be_light = [&] {
    return agent.step({agent.shell("true", "")}).light_step_ms > 0;
  };
  read("src/a.py");
  EXPECT_TRUE(next_may_be_light());
  agent.model.context_limit = 2 * (models::kAssumedPrefixTokens + tokens_sent());
  EXPECT_FALSE(next_may_be_light());
  agent.model = {};
  for (const char* options :
       {R"("invalidation": "immediate")", R"("extraTools": ["ctxlite_compact"])"}) {
    agent.restart(options);
    EXPECT_FALSE(next_may_be_light()) << options;
  }
}

TEST_F(OldResults, AChangeInAMergeKeepsTheHeaderOfItsHunk) {
  std::string diff = "diff --cc src/a.py\n--- a/src/a.py\n+++ b/src/a.py\n";
  for (size_t hunk = 0; hunk < 12; ++hunk) {
    text::append(diff, "@@@ -", 100 * hunk, ",22 -", 100 * hunk, ",22 +", 100 * hunk, ",22 @@@\n");
    for (const std::string& line : testing::source_lines(2, hunk + 1))
      text::append(diff, " +", line, '\n');
  }
  const std::string spoken_of = testing::source_lines(2, 8)[11];
  const std::string view = left_of(agent.shell("git diff", diff), spoken_of);
  EXPECT_THAT(view, HasSubstr(spoken_of));
  EXPECT_THAT(view, HasSubstr("@@@ -700,"));
}

TEST_F(OldResults, TheHostsRemarksAndTheRunnersTotalsStay) {
  const std::string timeout =
      "<shell_metadata>\nshell tool terminated command after exceeding timeout\n</shell_metadata>";
  const std::string view = left_of(
      agent.shell("make test", concat("...output truncated...\n", testing::sample_prose(9000, 1),
                                      "\n=== 2 failed, 9 passed in 0.31s ===\n\n", timeout)));
  EXPECT_THAT(view, ::testing::StartsWith("...output truncated...\n"));
  EXPECT_THAT(view, HasSubstr("=== 2 failed, 9 passed in 0.31s ===\n\n" + timeout));
}

TEST_F(OldResults, AGapSaysThatItHidesErrors) {
  const std::string errors = testing::lines(
      200, [](size_t i) { return concat("a.c:", i + 1, ":5: error: no member named size"); });
  EXPECT_THAT(left_of(agent.shell("make", errors, 2)),
              testing::has_match("lines [0-9]+-[0-9]+: with errors"));
}

TEST_F(OldResults, AMatchKeepsTheNameOfItsFile) {
  std::string matches = "Found 200 matches\n";
  for (size_t i = 0; i < 200; ++i) {
    if (i % 10 == 0) text::append(matches, "\n/w/", testing::word(i), ":\n");
    text::append(matches, "  Line ", i + 1, ": the value is checked here, and then once more",
                 i == 105 ? " by check_limit, limit_one, limit_two and limit_three" : "", "\n\n");
  }
  const std::string view =
      left_of(agent.call("grep", R"({"pattern": "value"})", matches), "check_limit");
  EXPECT_THAT(view,
              testing::has_match(concat("/w/", testing::word(100), ":\n[^\n]*\n  Line 106: ")));
}

TEST_F(OldResults, AMethodIsKeptWholeUnderItsClass) {
  std::vector<std::string>& file = agent.files["a.py"];
  for (const std::string& line : testing::source_lines(60, 1)) {
    if (file.size() % 34 == 0) file.push_back(concat("class Group", file.size(), ":"));
    file.push_back(line.empty() ? line : "    " + line);
  }
  const std::string view = left_of(agent.read("a.py"), file[522]);
  EXPECT_THAT(view, HasSubstr("511: class Group510:\n"));
  for (size_t line = 522; line < 532; ++line) EXPECT_THAT(view, HasSubstr(file[line]));
}

TEST_F(OldResults, NothingIsFoldedForRoomThatAPointerWouldTakeBack) {
  read("a.py");
  agent.idle_steps(4);
  agent.step({agent.cat("a.py")});
  const std::vector<std::string> before = agent.sent();
  ASSERT_THAT(before.back(), HasSubstr("same as"));
  agent.model.context_limit = models::kAssumedPrefixTokens + tokens_sent() + 1000;
  agent.user("Go on.");
  EXPECT_EQ(agent.sent(), before);
  agent.idle_steps(4);
  EXPECT_TRUE(is_folded(0));
}

TEST_F(OldResults, APointerIsNotFoldedToALongerOutlineForRoom) {
  agent.step({agent.write("a.py", testing::source_lines(40, 9))});
  agent.step({agent.cat("a.py")});
  const std::string pointer = agent.sent().back();
  ASSERT_THAT(pointer, HasSubstr("same as"));
  read("b.py");
  agent.idle_steps(4);
  agent.model.context_limit = models::kAssumedPrefixTokens + tokens_sent();
  agent.user("Change a.py");
  EXPECT_TRUE(is_folded(2));
  EXPECT_EQ(agent.sent()[1], pointer);
}

TEST_F(OldResults, ARequestThatWouldOverflowIsFoldedAtOnce) {
  for (const char* model : {"claude-sonnet-4-5", "claude-opus-5-5"}) {
    agent.conversation = model;
    agent.messages.clear();
    agent.files.clear();
    std::string all;
    for (size_t i = 0; i < 30; ++i) {
      agent.files[concat(model, i, ".py")] = testing::source_lines(20, i);
      agent.messages.push_back({Message::Role::kAssistant, {agent.read(concat(model, i, ".py"))}});
      text::append(all, model, i, ".py ");
    }
    // The count is of a request that was folded by decisions which are lost.
    agent.messages.back().usage = {.input = 10, .cache_read = 20'000};
    agent.model = {.context_limit = 40'000, .provider = "anthropic", .id = model};
    agent.resend_all();
    agent.user("Change " + all);
    EXPECT_LT(tokens_sent(), 30'000U) << model;
    EXPECT_FALSE(is_folded(29)) << model;
    const std::vector<std::string> sent = agent.sent();
    agent.request();
    EXPECT_EQ(agent.sent(), sent);
  }
}

}  // namespace
}  // namespace ctxfold::history
