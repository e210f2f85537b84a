// The planner's bets on made-up conversations. A change that moves these figures has to be meant.
#include <gtest/gtest.h>

#include <random>

#include "models/meter.h"
#include "models/terms.h"
#include "testing/agent.h"
#include "testing/samples.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

using text::concat;

// An agent that reads files, mostly edits the ones it read last, and runs their tests.
class Workload {
 public:
  explicit Workload(const Model& model) : model_(model) {}

  void run(size_t seed, size_t steps) {
    testing::Agent agent;
    agent.model = model_;
    std::mt19937_64 random(seed);
    std::vector<std::string> paths;
    for (size_t step = 0; step < steps; ++step) {
      const size_t choice = step < 6 ? 0 : random() % 10;
      if (choice < 3) {
        paths.push_back(concat("src/f", step, ".py"));
        agent.files[paths.back()] = testing::source_lines(5 + random() % 20, step + 1);
      }
      const size_t reach = random() % 8 == 0 ? paths.size() : std::min<size_t>(paths.size(), 2);
      const std::string& path = paths[paths.size() - 1 - (choice < 3 ? 0 : random() % reach)];
      const size_t line = 2 + 11 * (random() % 5);
      const std::vector<std::string> before = agent.sent();
      if (choice < 5) {
        agent.step({agent.read(path)});
      } else if (choice < 8) {
        count_edit(before, agent.files[path][line - 1]);
        agent.step({agent.edit(path, line, concat("    step", step, " = 1"))});
      } else {
        agent.step({agent.shell("make test", testing::sample_test_run(3000, step))});
      }
      charge(agent, before);
    }
  }

  double saved_percent() const { return 100 * (1 - bill_ / bill_alone_); }
  double blind_edits_percent() const { return 100 * blind_edits_ / edits_; }

 private:
  void count_edit(const std::vector<std::string>& sent, const std::string& line) {
    const auto shows = [&](const std::string& result) { return text::contains(result, line); };
    ++edits_;
    blind_edits_ += std::ranges::none_of(sent, shows) ? 1 : 0;
  }

  void charge(const testing::Agent& agent, const std::vector<std::string>& before) {
    const models::Prices prices = models::terms_of(model_).prices;
    const std::vector<std::string> sent = agent.sent();
    const size_t same = std::ranges::mismatch(before, sent).in1 - before.begin();
    const size_t hits = same == before.size() || prices.lookback_blocks == SIZE_MAX ? same : 0;
    const std::vector<const Part*> results = agent.results();
    for (size_t i = 0; i < sent.size(); ++i) {
      bill_ += (i < hits ? prices.read : prices.write) * tokens(sent[i]);
      bill_alone_ += (i < before.size() ? prices.read : prices.write) * tokens(results[i]->text);
    }
    bill_ += prices.read * models::kAssumedPrefixTokens;
    bill_alone_ += prices.read * models::kAssumedPrefixTokens;
  }

  static double tokens(std::string_view text) {
    return static_cast<double>(text::estimate_tokens(text));
  }

  Model model_;
  double bill_ = 0, bill_alone_ = 0, edits_ = 0, blind_edits_ = 0;
};

void expect_figures(const Model& model, double saved_percent, double blind_edits_percent) {
  Workload workload(model);
  for (size_t seed = 1; seed <= 4; ++seed) workload.run(seed, 25 * seed);
  EXPECT_NEAR(workload.saved_percent(), saved_percent, 1);
  EXPECT_NEAR(workload.blind_edits_percent(), blind_edits_percent, 2);
}

TEST(Tuning, KeepsItsSavingAndRiskWhereARewriteStartsFromTheTop) {
  expect_figures({.input_price = 3, .cache_read_price = 0.3, .cache_write_price = 3.75}, 48.6, 9.5);
}

TEST(Tuning, KeepsItsSavingAndRiskWhereAnyPrefixHits) {
  expect_figures({.input_price = 3, .cache_read_price = 0.3}, 59.9, 9.5);
}

TEST(Tuning, KeepsItsSavingAndRiskWhereCachedTokensAreCheap) {
  expect_figures({.input_price = 3, .cache_read_price = 0.06}, 39.4, 6.3);
}

}  // namespace
}  // namespace ctxfold::history
