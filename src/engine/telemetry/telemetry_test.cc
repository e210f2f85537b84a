#include <gmock/gmock.h>

#include "engine/telemetry/count_buffer.h"
#include "engine/telemetry/request_meter.h"
#include "platform/clock.h"
#include "report/summary.h"
#include "store/sqlite_store.h"
#include "testing/samples.h"
#include "testing/scratch.h"
#include "text/tokens.h"

namespace ctxfold::engine {
namespace {

using models::Block;
using models::Charge;
using models::PromptCache;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr models::Prices kAutomatic{.write = 1, .lookback_blocks = SIZE_MAX};

// One request after each of `blocks` blocks of 100 tokens.
PromptCache cache_after(size_t blocks, const models::Prices& prices = {}) {
  PromptCache cache;
  for (size_t key = 1; key <= blocks; ++key) {
    cache.append({key, 100});
    cache.send(prices, 1000, 1);
  }
  return cache;
}

TEST(PromptCache, WritesWhatIsNewAndReadsTheRest) {
  PromptCache cache;
  cache.append({1, 100});
  EXPECT_DOUBLE_EQ(cache.send({}, 1000, 0).bill, 1.25 * 1100);
  cache.append({2, 40});
  const Charge second = cache.send({}, 1000, 0);
  EXPECT_DOUBLE_EQ(second.bill, 0.1 * 1100 + 1.25 * 40);
  EXPECT_EQ(second.rewritten_tokens, 0);
}

TEST(PromptCache, AChangeHitsOnlyWithinTheLookback) {
  const auto after_change = [](size_t block, const models::Prices& prices) {
    PromptCache cache = cache_after(30, prices);
    cache.replace(block, {99, 10});
    return cache.send(prices, 1000, 1);
  };
  EXPECT_EQ(after_change(10, {}).cached_tokens, 1000 + 1000);
  EXPECT_EQ(after_change(9, {}).cached_tokens, 1000);
  EXPECT_EQ(after_change(9, {}).rewritten_tokens, 2910);
  EXPECT_EQ(after_change(9, kAutomatic).cached_tokens, 1000 + 900);
}

TEST(PromptCache, TheSameBlocksGivenAgainAreNoChange) {
  PromptCache cache = cache_after(30);
  cache.truncate(0);
  for (size_t key = 1; key <= 30; ++key) cache.append({key, 100});
  EXPECT_EQ(cache.send({}, 1000, 1).cached_tokens, 4000);
}

TEST(PromptCache, ExpiresAfterAPause) {
  EXPECT_EQ(cache_after(3).send({}, 1000, 300'001).cached_tokens, 1300);
  const Charge late = cache_after(3).send({}, 1000, 300'002);
  EXPECT_EQ(late.cached_tokens, 0);
  EXPECT_EQ(late.rewritten_tokens, 0);
}

Message user(std::string text) { return {.parts = {{.text = std::move(text)}}}; }

Message step(const std::string& tool, std::string result, Usage usage = {}) {
  return {.role = Message::Role::kAssistant,
          .parts = {{.type = Part::Type::kTool,
                     .text = std::move(result),
                     .call_id = tool,
                     .tool = tool}},
          .usage = usage};
}

TEST(RequestMeter, ChargesARetrievalAndItsTurnToCtxfoldAlone) {
  RequestMeter meter;
  const auto never = [](const Part&) { return std::nullopt; };
  const Tariff tariff{.prefix_tokens = 1000, .definition_tokens = 50};
  meter.append(user("go"), never);
  const MeteredRequest first = meter.send(tariff, 0);
  EXPECT_EQ(first.with.tokens, first.without.tokens + 50);

  meter.append(step("mcp_headroom_retrieve", testing::sample_log(4000, 1)), never);
  const MeteredRequest extra = meter.send(tariff, 0);
  EXPECT_TRUE(extra.extra_turn);
  EXPECT_EQ(extra.without.bill, 0);
  EXPECT_GT(extra.with.bill, 1000);

  meter.append(step("bash", "ok"), never);
  const MeteredRequest next = meter.send(tariff, 0);
  EXPECT_FALSE(next.extra_turn);
  EXPECT_EQ(next.with.tokens - next.without.tokens, extra.with.tokens - first.without.tokens);
}

class Counting : public ::testing::Test {
 protected:
  Folded fold(Engine& engine) const {
    return engine.fold({.conversation = "c", .tool = "bash", .text = log_});
  }
  store::Figures written() const {
    store::SqliteStore store(scratch_.path() / "store.sqlite", {});
    return report::total(store.read_counts(""));
  }
  std::vector<store::RequestRecord> requests() const {
    store::SqliteStore store(scratch_.path() / "store.sqlite", {});
    return store.read_requests("");
  }

  const testing::Scratch scratch_;
  const std::string log_ = testing::sample_log(40'000, 7);
};

TEST_F(Counting, AddsUpAcrossRestarts) {
  Folded folded;
  std::string reply;
  for (int run = 0; run < 2; ++run) {
    Engine engine(scratch_.setup());
    folded = fold(engine);
    reply = engine.retrieve({.hash = folded.hash, .conversation = "c", .mode = "head"}).text;
  }
  store::SqliteStore store(scratch_.path() / "store.sqlite", {});
  const store::Counts counts = store.read_counts("");
  for (const auto& [key, figures] : counts)
    EXPECT_EQ(key.host + ' ' + key.tool + ' ' + key.strategy, "library bash log");
  const store::Figures sums = report::total(counts);
  EXPECT_EQ(sums.folds, 2);
  EXPECT_EQ(sums.tokens_before, 2 * folded.tokens_before);
  EXPECT_EQ(sums.retrievals, 2);
  EXPECT_EQ(sums.retrieved_tokens, 2 * text::estimate_tokens(reply));
}

TEST_F(Counting, CreditsAViewAfterARestartButNotOnceTheHostDropsIt) {
  const Folded folded = [&] {
    Engine engine(scratch_.setup());
    return fold(engine);
  }();
  size_t definitions = 0;
  {
    Engine engine(scratch_.setup());
    definitions = engine.describe().definition_tokens;
    engine.plan({.conversation = "c", .messages = {user("go"), step("bash", *folded.view)}});
    engine.plan({.conversation = "c", .messages = {user("a summary")}});
  }
  const std::vector<store::RequestRecord> sent = requests();
  ASSERT_EQ(sent.size(), 2);
  EXPECT_EQ(sent[0].context_without - sent[0].context_with,
            folded.tokens_before - text::estimate_tokens(*folded.view) - definitions);
  EXPECT_EQ(sent[1].context_with - sent[1].context_without, definitions);
  EXPECT_GT(sent[1].bill_with, sent[1].bill_without);
}

TEST_F(Counting, TakesEachStepsUsageOnceAndLearnsThePrefixFromIt) {
  {
    Engine engine(scratch_.setup());
    engine.plan({.conversation = "c", .messages = {user("go")}});
    const History history{.conversation = "c",
                          .messages = {user("go"), step("bash", "ok", {2000, 18'000})}};
    engine.plan(history);
    engine.plan(history);
  }
  EXPECT_EQ(written().reported_input, 20'000);
  EXPECT_EQ(written().reported_cached, 18'000);
  EXPECT_NEAR(static_cast<double>(requests().back().context_with), 20'000, 10);
}

TEST_F(Counting, CountsAPointerOnceHoweverOftenTheHistoryIsGiven) {
  Message read = step("read", testing::sample_python(8000, 1));
  History history{.conversation = "c", .messages = {user("go"), read}};
  {
    Engine engine(scratch_.setup());
    engine.plan(history);
    read.parts[0].call_id = "again";
    history.messages.push_back(read);
    ASSERT_EQ(engine.plan(history).replacements.size(), 1);
    history.messages.push_back(step("bash", "ok"));
    engine.plan(history);
  }
  Engine(scratch_.setup()).plan(history);
  EXPECT_EQ(written().folds, 1);
  EXPECT_GT(written().tokens_before, 10 * written().tokens_after);
}

TEST_F(Counting, KeepsItsCountsWhileAnotherProcessHoldsTheLock) {
  {
    Engine engine(scratch_.setup());
    fold(engine);
    store::Database other(scratch_.path() / "store.sqlite");
    const store::Transaction lock(other);
    engine.tidy();
    EXPECT_EQ(written().folds, 0);
  }
  EXPECT_EQ(written().folds, 1);
}

TEST_F(Counting, ForgettingAConversationLeavesOnlyTheSums) {
  {
    Engine engine(scratch_.setup());
    fold(engine);
    for (const char* id : {"c", "other", "c"}) {
      engine.plan({.conversation = id, .messages = {user("go")}});
      engine.tidy();
    }
    engine.plan({.conversation = "c", .messages = {user("a secret request")}});
    engine.forget("c");
  }
  ASSERT_EQ(requests().size(), 1);
  EXPECT_EQ(requests()[0].conversation, "other");
  EXPECT_EQ(written().requests, 4);
  EXPECT_THAT(scratch_.read("store.sqlite") + scratch_.read("store.sqlite-wal"),
              Not(HasSubstr("secret")));
}

TEST_F(Counting, CountsAloneCreateNoStore) {
  Engine(scratch_.setup()).plan({.conversation = "c", .messages = {user("go")}});
  EXPECT_TRUE(std::filesystem::is_empty(scratch_.path()));
}

TEST(CountBuffer, WritesInBurstsThenOnceAnIntervalAndAtOnceAfterARetrieval) {
  store::SqliteStore store("", {});
  CountBuffer buffer;
  const int64_t start = platform::system_time();
  std::vector<int64_t> writes;
  for (int64_t now = start; now < start + 7000; now += 100) {
    buffer.add("bash", "log", {.folds = 1, .retrievals = now == start + 6500 ? 1 : 0}, now);
    if (!buffer.is_due(now)) continue;
    buffer.write(store, now);
    writes.push_back(now - start);
  }
  EXPECT_THAT(writes, ::testing::ElementsAre(0, 100, 200, 3000, 6000, 6500));
}

TEST(Counts, DropsOldDaysAndAllButTheLastRequests) {
  store::SqliteStore store("", {});
  const int64_t now = platform::system_time();
  store.add_counts({{{"2020-01-01"}, {.folds = 1}}, {{platform::local_time(now)}, {.folds = 2}}},
                   std::vector<store::RequestRecord>(11'200, {.at = now}), {});
  EXPECT_EQ(report::total(store.read_counts("")).folds, 2);
  EXPECT_EQ(store.read_requests("").size(), 10'200);
}

}  // namespace
}  // namespace ctxfold::engine
