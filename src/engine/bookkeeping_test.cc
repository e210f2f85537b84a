// What the engine notes of its own work: telemetry and debug traces.
#include <gmock/gmock.h>

#include "ctxfold/ctxfold.h"
#include "platform/files.h"
#include "testing/samples.h"
#include "testing/scratch.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::engine {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Bookkeeping : public ::testing::Test {
 protected:
  testing::Scratch scratch_;
  const std::string log_ = testing::sample_log(30'000, 1);
  const ToolOutput output_{.conversation = "a",
                           .call_id = "call-1",
                           .tool = "bash",
                           .arguments = R"({"command": "make hushhush"})",
                           .text = log_,
                           .user_request = "why hushhush"};
};

TEST_F(Bookkeeping, TheSameOutputGetsTheSameViewAndIsStoredAgain) {
  Engine engine(scratch_.setup());
  const Folded first = engine.fold(output_);
  engine.forget("a");
  ToolOutput again = output_;
  again.conversation = "b";
  EXPECT_EQ(engine.fold(again).view, first.view);
  EXPECT_TRUE(engine.retrieve({.hash = first.hash, .conversation = "b"}).found);
}

TEST_F(Bookkeeping, NetSavingsAreLessRetrievalsAndMayBeNegative) {
  Engine engine(scratch_.setup());
  const Folded folded = engine.fold(output_);
  engine.fold({.conversation = "a", .tool = "read", .text = log_});
  engine.fold({.conversation = "b", .tool = "bash", .text = "ok"});
  for (int i = 0; i < 2; ++i)
    engine.retrieve({.hash = folded.hash, .conversation = "a", .mode = "full"});
  engine.retrieve({.hash = folded.hash, .conversation = "b"});

  const auto gross = static_cast<int64_t>(folded.tokens_before - folded.tokens_after);
  const int64_t net = gross - 2 * static_cast<int64_t>(text::estimate_tokens(log_));
  ASSERT_LT(net, 0);
  EXPECT_THAT(engine.call_tool("headroom_stats", "{}", "b"),
              AllOf(HasSubstr("sqlite, 1 original"), HasSubstr("preserved 1, too_small 1"),
                    HasSubstr("100% full"), HasSubstr("misses: 1"),
                    HasSubstr(text::concat(gross, " gross, ", net, " net"))));
  EXPECT_THAT(engine.call_tool("headroom_stats", R"({"sessionOnly": true})", "b"),
              AllOf(HasSubstr("0 originals"), HasSubstr("folded: 0"), HasSubstr("misses: 1")));
}

TEST_F(Bookkeeping, AConversationsCountsGoWithItAndTheTotalsStay) {
  Engine engine(scratch_.setup());
  engine.fold(output_);
  engine.forget("a");
  EXPECT_THAT(engine.call_tool("headroom_stats", R"({"sessionOnly": true})", "a"),
              HasSubstr("folded: 0"));
  EXPECT_THAT(engine.call_tool("headroom_stats", "{}", "a"), HasSubstr("folded: 1"));
}

TEST_F(Bookkeeping, AFailingStoreIsCountedAndExplained) {
  scratch_.write("store.sqlite", log_);
  Engine engine(scratch_.setup());
  EXPECT_THROW(engine.fold(output_), Error);
  EXPECT_THAT(engine.call_tool("headroom_stats", "{}", "a"),
              AllOf(HasSubstr("not a database"), HasSubstr("folded: 0"), HasSubstr("errors: 1")));
}

TEST_F(Bookkeeping, ATraceNamesTheDecisionAndHoldsNoContent) {
  EXPECT_EQ(Engine(scratch_.setup()).fold(output_).trace, "");
  Engine engine(scratch_.setup(R"("debug": true, "debugLevel": "trace")"));
  EXPECT_THAT(engine.fold(output_).trace,
              AllOf(HasSubstr(R"("call":"call-1","tool":"bash","rule":"default")"),
                    HasSubstr(R"("strength":"balanced","thresholdTokens":25)"),
                    HasSubstr(R"("reason":"folded","strategy":"log")"), Not(HasSubstr("hushhush")),
                    Not(HasSubstr(testing::kTracerPrefix))));
  EXPECT_FALSE(std::filesystem::exists(scratch_.path() / ".headroom"));
}

TEST_F(Bookkeeping, TheTraceFileHasALineADecisionAndIsPrivate) {
  Engine engine(scratch_.setup(R"("debug": true, "debugSink": "file")"));
  EXPECT_EQ(engine.fold(output_).trace, "");
  engine.fold({.tool = "read", .text = log_});
  const std::string traces = scratch_.read(".headroom/debug.ndjson");
  ASSERT_EQ(text::count_lines(traces), 2U);
  EXPECT_THAT(text::Lines(traces)[1], HasSubstr(R"("reason":"preserved")"));
  EXPECT_TRUE(platform::is_private(scratch_.path() / ".headroom/debug.ndjson"));
}

TEST_F(Bookkeeping, ATraceFileThatCannotBeWrittenCostsOnlyTheTrace) {
  Engine engine(scratch_.setup(R"("debug": true, "debugSink": "both", "debugPath": ".")"));
  EXPECT_TRUE(engine.fold(output_).view);
}

}  // namespace
}  // namespace ctxfold::engine
