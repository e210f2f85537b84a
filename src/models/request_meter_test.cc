#include "models/request_meter.h"

#include <gmock/gmock.h>

#include <random>

#include "testing/samples.h"
#include "text/tokens.h"

namespace ctxfold::models {
namespace {

std::optional<size_t> never_folded(const Part& /*result*/) { return std::nullopt; }

Message prompt() { return {.parts = {{.text = "go"}}}; }

Message step_with(std::string result, Usage usage = {}, const char* tool = "bash") {
  return {.role = Message::Role::kAssistant,
          .parts = {{.type = Part::Type::kTool, .text = std::move(result), .tool = tool}},
          .usage = usage};
}

std::string prose(size_t bytes, uint64_t seed) { return testing::sample_prose(bytes, seed); }

class Metering : public ::testing::Test {
 protected:
  Metering() { meter_.history().append(prompt(), never_folded); }

  // One request, which `step` answers.
  MeteredRequest answer(const Message& step, int64_t at_ms = 1) {
    const MeteredRequest request = meter_.settle(tariff_, at_ms, step);
    meter_.history().append(step, never_folded);
    return request;
  }
  void steps(size_t count) {
    for (size_t seed = 0; seed < count; ++seed) answer(step_with(prose(400, seed)));
  }
  int64_t tokens_from(size_t message) { return meter_.history().tokens_from(message, kWith); }

  Tariff tariff_{.prefix_tokens = 1000};
  RequestMeter meter_{kWithout};
};

TEST_F(Metering, WithoutUsageWritesWhatIsNewAndReadsTheRest) {
  EXPECT_DOUBLE_EQ(answer(step_with(prose(400, 1))).charge[kWithout].bill, 1.25 * 1001);
  EXPECT_DOUBLE_EQ(meter_.estimate(tariff_, 1).charge[kWithout].bill,
                   0.1 * 1001 + 1.25 * static_cast<double>(tokens_from(1)));
}

TEST_F(Metering, AChangeHitsOnlyWithinTheLookback) {
  steps(30);
  meter_.history().replace({21, 0, "short"});
  Charge charge = meter_.estimate(tariff_, 1).charge[kWith];
  EXPECT_EQ(charge.tokens - charge.cached_tokens, tokens_from(21));
  EXPECT_EQ(charge.rewritten_tokens, tokens_from(21) - tokens_from(30));

  meter_.history().replace({20, 0, "short"});
  const MeteredRequest deep = meter_.estimate(tariff_, 1);
  EXPECT_TRUE(deep.batch);
  EXPECT_EQ(deep.charge[kWith].cached_tokens, 1000);
  EXPECT_EQ(deep.charge[kWithout].rewritten_tokens, 0);

  tariff_.prices.lookback_blocks = SIZE_MAX;
  charge = meter_.estimate(tariff_, 1).charge[kWith];
  EXPECT_EQ(charge.tokens - charge.cached_tokens, tokens_from(20));
}

TEST_F(Metering, TheSameMessagesGivenAgainAreNoChange) {
  steps(3);
  const Charge before = meter_.estimate(tariff_, 1).charge[kWith];
  meter_.history().truncate(1);
  for (size_t seed = 0; seed < 3; ++seed)
    meter_.history().append(step_with(prose(400, seed)), never_folded);
  EXPECT_EQ(meter_.estimate(tariff_, 1).charge[kWith].cached_tokens, before.cached_tokens);
}

TEST_F(Metering, ThePauseThatEmptiesTheCacheIsThatOfTheReportedWrite) {
  answer(step_with("ok", {.cache_write = 5000}));
  EXPECT_EQ(meter_.estimate(tariff_, 300'001).charge[kWith].cached_tokens, 5000);
  EXPECT_EQ(meter_.estimate(tariff_, 300'002).charge[kWith].cached_tokens, 0);
  answer(step_with("ok", {.cache_read = 5000, .cache_write = 20, .cache_write_long = 20}));
  EXPECT_EQ(meter_.estimate(tariff_, 3'000'000).charge[kWith].cached_tokens, 5020);
}

TEST_F(Metering, ReportedUsageIsTheBill) {
  tariff_.dollars_per_million = 5;
  const Figures figures = total(count_request(answer(step_with("ok", {.input = 10,
                                                                      .cache_read = 20'000,
                                                                      .cache_write = 3000,
                                                                      .output = 100,
                                                                      .cache_write_long = 1000}))));
  EXPECT_EQ(figures.sent_without, 23'010);
  EXPECT_EQ(figures.bill_without, 10 + 2000 + 2000 * 1.25 + 1000 * 2);
  EXPECT_EQ(figures.cost_without, 5000 * figures.bill_without);
  EXPECT_EQ(figures.output_bill, 500);
  EXPECT_EQ(figures.estimated_requests, 0);
}

TEST_F(Metering, AMissThatTheProviderReportsFallsOnBothSides) {
  const std::string log = prose(40'000, 1);
  const size_t size = 2 * text::estimate_tokens(log);
  answer(step_with(log, {.cache_write = 9000}));
  meter_.history().replace({1, 0, "short"});
  answer(step_with("ok", {.cache_read = 9000, .cache_write = size}));
  const MeteredRequest cold =
      answer(step_with("ok", {.cache_read = 8000, .cache_write = 1020 + size}));
  EXPECT_EQ(cold.charge[kWith].cached_tokens, 8000);
  EXPECT_NEAR(static_cast<double>(cold.charge[kWith].tokens), 9020, 50);
  EXPECT_NEAR(static_cast<double>(total(count_request(cold)).missed_bill), 1.15 * 1000, 60);
}

TEST_F(Metering, ChargesARetrievalAndItsTurnToCtxfoldAlone) {
  tariff_.definition_tokens = 50;
  const MeteredRequest first = answer(step_with(prose(4000, 1), {}, "mcp_headroom_retrieve"));
  EXPECT_EQ(first.charge[kWith].tokens, first.charge[kWithout].tokens + 50);
  const MeteredRequest extra = answer(step_with("ok"));
  EXPECT_TRUE(extra.extra_turn);
  EXPECT_EQ(extra.charge[kWithout].bill, 0);
  EXPECT_GT(extra.charge[kWith].bill, 1000);
  const MeteredRequest next = meter_.estimate(tariff_, 1);
  EXPECT_FALSE(next.extra_turn);
  EXPECT_EQ(next.charge[kWith].tokens - next.charge[kWithout].tokens,
            extra.charge[kWith].tokens - first.charge[kWithout].tokens);
}

TEST_F(Metering, TakesNoCreditForResultsThatTheUsageShowsWerePruned) {
  constexpr size_t kPrefix = 20'000;
  MeteredRequest last;
  for (size_t number = 0; number < 30; ++number) {
    const size_t two_results = 2 * text::estimate_tokens(prose(16'000, 1));
    last = answer(step_with(prose(16'000, 1),
                            {.input = kPrefix + std::min<size_t>(number, 2) * two_results / 2}));
    meter_.history().replace({number + 1, 0, "short"});
  }
  EXPECT_NEAR(static_cast<double>(last.charge[kWith].tokens), kPrefix, 1000);
}

// Counts by bytes, keeps reasoning that no message shows, and caches the longest common prefix.
class Provider {
 public:
  Usage send(const std::vector<std::string>& results, bool is_cold) {
    Usage usage{.cache_read = is_cold ? 0 : kPrefix,
                .cache_write = is_cold ? kPrefix : 0,
                .output = kReply};
    bool hits = !is_cold;
    for (size_t index = 0; index < results.size(); ++index) {
      hits = hits && index < held_.size() && held_[index] == results[index];
      (hits ? usage.cache_read : usage.cache_write) += kReply + 20 + results[index].size() * 2 / 5;
    }
    held_ = results;
    bill +=
        0.1 * static_cast<double>(usage.cache_read) + 1.25 * static_cast<double>(usage.cache_write);
    return usage;
  }

  double bill = 0;

 private:
  static constexpr size_t kPrefix = 20'000, kReply = 400;
  std::vector<std::string> held_;
};

TEST(RequestMeter, EitherSidesUsagePredictsTheOthersBill) {
  const Tariff tariff{.prices = {.lookback_blocks = SIZE_MAX}};
  for (uint64_t seed = 0; seed < 8; ++seed) {
    std::mt19937 random(static_cast<unsigned>(seed));
    BySide<Provider> providers;
    BySide<std::vector<std::string>> results;
    BySide<RequestMeter> meters{RequestMeter(kWithout), RequestMeter(kWith)};
    BySide<Figures> figures;
    for (RequestMeter& meter : meters) meter.history().append(prompt(), never_folded);
    const auto fold = [&](size_t index) {
      results[kWith][index].resize(results[kWithout][index].size() / 5);
      for (RequestMeter& meter : meters)
        meter.history().replace({index + 1, 0, results[kWith][index]});
    };
    int64_t now = 1;
    for (size_t index = 0; index < 40; ++index) {
      const bool is_cold = index == 0 || random() % 15 == 0;
      now += is_cold ? 1'000'000 : 1000;
      const std::string result =
          testing::sample_python(200 + random() % 12'000, seed * 100 + index);
      for (const Side side : kSides) {
        const Message step = step_with(result, providers[side].send(results[side], is_cold));
        figures[side] += total(count_request(meters[side].settle(tariff, now, step)));
        meters[side].history().append(step, never_folded);
        results[side].push_back(result);
      }
      if (random() % 3 == 0) fold(index);
      for (size_t old = 5; index == 25 && old < 20; ++old) fold(old);
    }
    const double saving = 1 - providers[kWith].bill / providers[kWithout].bill;
    ASSERT_GT(saving, 0.05);
    for (const Figures& sums : figures) {
      EXPECT_NEAR(1 - static_cast<double>(sums.bill_with) / static_cast<double>(sums.bill_without),
                  saving, 0.01)
          << seed;
      EXPECT_LT(sums.growth_error, sums.growth / 10) << seed;
      const int64_t parts = sums.prefix_bill + sums.results_bill + sums.inputs_bill +
                            sums.agent_bill + sums.user_bill + sums.own_bill + sums.missed_bill;
      EXPECT_NEAR(static_cast<double>(parts), static_cast<double>(sums.bill_with), 100) << seed;
    }
  }
}

TEST(RequestMeter, ClaimsAMissOfFoldedTurnsOnlyAfterAPause) {
  RequestMeter meter(kWith);
  meter.history().append(prompt(), never_folded);
  meter.history().set_unseen(100'000);
  const auto bill_without = [&](int64_t at_ms) {
    const Message step = step_with("ok", {.cache_write = 10'000});
    const double bill = meter.settle({}, at_ms, step).charge[kWithout].bill;
    meter.history().append(step, never_folded);
    return bill;
  };
  bill_without(1);
  EXPECT_NEAR(bill_without(2), 1.25 * 10'000 + 0.1 * 100'000, 100);
  EXPECT_NEAR(bill_without(1'000'000), 1.25 * 110'000, 100);
}

TEST(TokenScale, IsNotMovedByWhatAHostAddsUnseen) {
  TokenScale scale;
  EXPECT_DOUBLE_EQ(scale.learn(20, 60), 1);
  EXPECT_DOUBLE_EQ(scale.learn(2000, 3000), 1.5);
  EXPECT_DOUBLE_EQ(scale.learn(1000, 2400), 1.5);
  EXPECT_DOUBLE_EQ(scale.learn(9000, 90'000), 1.5);
  EXPECT_DOUBLE_EQ(scale.usual(), 1.5);
}

}  // namespace
}  // namespace ctxfold::models
