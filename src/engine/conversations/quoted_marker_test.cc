// Agents print old views, by reading logs and transcripts. Those are text.
#include <gmock/gmock.h>

#include "testing/agent.h"
#include "testing/samples.h"

namespace ctxfold::engine {
namespace {

class QuotedMarker : public ::testing::TestWithParam<const char*> {
 protected:
  testing::Agent agent_;
  const std::string log_ = testing::sample_log(60'000, 1);
  const Folded folded_ = agent_.engine->fold(
      {.conversation = GetParam(), .call_id = "first", .tool = "bash", .text = log_});
};

INSTANTIATE_TEST_SUITE_P(OfThisOrAnotherConversation, QuotedMarker,
                         ::testing::Values("main", "other"));

TEST_P(QuotedMarker, IsNotTakenForItsOriginalAndOpensNothing) {
  const std::string own = testing::sample_prose(9000, 2);
  const std::vector<std::string> outputs{*folded_.view, own + '\n' + *folded_.view};
  for (const std::string& output : outputs) agent_.step({agent_.shell("./show.sh", output)});
  for (size_t i = 0; i < 6; ++i) {
    agent_.files["a" + std::to_string(i)] = testing::source_lines(40, i);
    agent_.step({agent_.read("a" + std::to_string(i))});
  }
  agent_.user("Go on.", 600);
  ASSERT_NE(agent_.sent()[1], outputs[1]);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string sent = agent_.sent()[i];
    EXPECT_EQ(sent == outputs[i] ? sent : agent_.retrieve(sent), outputs[i]);
  }
  EXPECT_EQ(agent_.engine->retrieve({.hash = folded_.hash, .conversation = "main"}).found,
            GetParam() == agent_.conversation);
}

TEST_P(QuotedMarker, DoesNotKeepALongOutputFromBeingFolded) {
  const std::string output = testing::sample_log(60'000, 2) + *folded_.view;
  const Folded folded =
      agent_.engine->fold({.conversation = "main", .tool = "bash", .text = output});
  EXPECT_EQ(agent_.retrieve(folded.view.value()), output);
  EXPECT_EQ(agent_.engine->fold({.tool = "bash", .text = *folded_.view}).reason, "already_folded");
}

TEST_P(QuotedMarker, ButAForksCopyOfTheCallIsStillAView) {
  Part copy = agent_.shell("./serve.sh", *folded_.view);
  copy.call_id = "first";
  agent_.fork();
  agent_.step({copy});
  agent_.engine->forget(GetParam());
  EXPECT_EQ(agent_.retrieve(*folded_.view), log_);
}

}  // namespace
}  // namespace ctxfold::engine
