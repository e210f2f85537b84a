// Over random histories: sent bytes are stable, and a file's lines are always within reach.
#include <gtest/gtest.h>

#include <cstdio>
#include <random>

#include "testing/agent.h"
#include "testing/reader.h"
#include "testing/samples.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

using text::concat;
using text::contains;

class RandomHistory : public ::testing::TestWithParam<int> {
 protected:
  size_t below(size_t bound) { return random_() % bound; }

  Part random_call() {
    const std::string path = concat("src/f", below(6), ".py");
    if (!agent_.files.contains(path))
      agent_.files[path] = testing::source_lines(4 + below(12), ++serial_);
    const size_t size = agent_.files[path].size();
    switch (below(10)) {
      case 0:
        return agent_.cat(path);
      case 1:
        return agent_.write(path, testing::source_lines(3 + below(4), ++serial_));
      case 2:
        return agent_.failed_edit(path);
      case 3:
        return agent_.shell("make test", testing::sample_test_run(below(20'000), below(3)),
                            static_cast<int>(below(2)));
      case 4:
      case 5:
        return agent_.edit(path, 1 + below(size),
                           concat("    change", ++serial_, " = compute(config)"));
      case 6:
      case 7:
        return agent_.read(path, 1 + below(size), 10 + below(60));
      default:
        return agent_.read(path);
    }
  }

  void expect_pointers_hold(const std::vector<std::string>& sent, size_t index) {
    const Part& result = *agent_.results()[index];
    if (result.tool != "read" && !contains(result.arguments, "cat ")) return;
    ASSERT_EQ(testing::follow_pointers(agent_.results(), sent, index),
              testing::lines_shown(result.text, result.tool == "read"))
        << sent[index];
    views_followed_ += contains(sent[index], "same as") ? 1 : 0;
  }

  void expect_request_is_sound(const std::vector<std::string>& before) {
    const std::vector<std::string> sent = agent_.sent();
    const std::vector<const Part*> results = agent_.results();
    const bool nothing_changed =
        before.size() <= sent.size() && std::equal(before.begin(), before.end(), sent.begin());
    for (size_t i = nothing_changed ? before.size() : 0; i < sent.size(); ++i) {
      if (results[i]->cleared || sent[i] == results[i]->text) continue;
      if (!contains(results[i]->text, "[ctxfold")) {
        ASSERT_EQ(agent_.retrieve(sent[i]), results[i]->text);
      }
      if (!contains(sent[i], " folded, ")) expect_pointers_hold(sent, i);
    }
  }

  void take_step() {
    const std::vector<std::string> before = agent_.sent();
    size_t recent = 0;
    size_t steps = 0;
    std::vector<Part> parts(1 + below(3) / 2);
    std::ranges::generate(parts, [&] { return random_call(); });
    const Plan plan = below(12) == 0 ? agent_.user("Go on.", below(2) == 0 ? 120 : 0)
                                     : agent_.step(std::move(parts));
    for (auto message = agent_.messages.rbegin(); message != agent_.messages.rend() && steps < 3;
         ++message) {
      if (message->role == Message::Role::kAssistant) recent += message->parts.size();
      if (message->role == Message::Role::kAssistant) ++steps;
    }
    const std::vector<std::string> sent = agent_.sent();
    for (size_t i = 0; i < sent.size(); ++i) {
      if (i >= before.size()) {
        ASSERT_FALSE(contains(sent[i], " folded, ")) << "a read has to arrive whole";
      } else if (plan.batch_results == 0 || i + recent >= sent.size()) {
        ASSERT_EQ(sent[i], before[i]);
      }
    }
    const Message& added = agent_.messages.back();
    const auto is_light = [&](const Part& part) { return part.text.size() < kLightResultBytes; };
    if (passes_light_step_ && added.role == Message::Role::kAssistant &&
        std::ranges::all_of(added.parts, is_light)) {
      ASSERT_TRUE(plan.replacements.empty()) << "this request may have gone out already";
      ++light_steps_;
    }
    passes_light_step_ = plan.light_step_ms > 0;
    batches_ += plan.batch_results > 0 ? 1 : 0;
    expect_request_is_sound(before);
  }

  void expect_same_bytes_after(const std::function<void()>& event) {
    const std::vector<std::string> before = agent_.sent();
    event();
    passes_light_step_ = agent_.request().light_step_ms > 0;
    ASSERT_EQ(agent_.sent(), before);
    expect_request_is_sound({});
  }

  void let_the_host_change_history() {
    std::vector<Message>& messages = agent_.messages;
    const auto some = static_cast<std::ptrdiff_t>(1 + below(messages.size()));
    const size_t event = below(3);
    if (event == 0)
      messages.erase(messages.begin() + std::max(some, std::ssize(messages) - 6),
                     messages.end());                                               // a revert
    if (event == 1) messages.erase(messages.begin() + 1, messages.begin() + some);  // compaction
    if (event == 2) messages[some - 1].parts[0].cleared = true;
    agent_.resend_all();
    passes_light_step_ = agent_.request().light_step_ms > 0;
    expect_request_is_sound({});
  }

  testing::Agent agent_;
  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  size_t serial_ = 0;
  size_t batches_ = 0;
  bool passes_light_step_ = false;  // as the last plan said
  size_t light_steps_ = 0;
  size_t views_followed_ = 0;
};

TEST_P(RandomHistory, IsCacheStableAndEditSafe) {
  if (GetParam() % 2 == 0) agent_.model = {.input_price = 1, .cache_read_price = 0.5};
  agent_.leaves_engine_idle = GetParam() % 3 == 0;
  for (int turn = 0; turn < 90 && !HasFailure(); ++turn) {
    take_step();
    const size_t event = below(25);
    if (event == 0)
      expect_same_bytes_after(
          [&] { agent_.restart(below(2) == 0 ? "" : R"("preserveOldestMessages": 3)"); });
    if (event == 1) expect_same_bytes_after([&] { agent_.fork(); });
    if (event == 2) expect_same_bytes_after([&] { agent_.resend_all(); });
    if (event == 3) let_the_host_change_history();
  }
  EXPECT_GT(batches_, 0U);
  EXPECT_GT(light_steps_, 0U);
  EXPECT_GT(views_followed_, 0U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomHistory, ::testing::Range(0, 12));

TEST(WorkingAhead, ChangesNoDecision) {
  const auto run = [](bool idle) {
    testing::Agent agent;
    agent.leaves_engine_idle = idle;
    std::vector<std::vector<std::string>> requests;
    for (size_t step = 0; step < 60; ++step) {
      const std::string path = concat("src/f", step * step % 23, ".py");
      agent.files.try_emplace(path, testing::source_lines(12, step));
      agent.step(
          {step % 5 == 4 ? agent.edit(path, 3, concat("    x = ", step)) : agent.read(path)});
      requests.push_back(agent.sent());
    }
    return requests;
  };
  const auto requests = run(true);
  EXPECT_EQ(requests, run(false));
  EXPECT_TRUE(contains(requests.back().front(), "read folded"));
}

}  // namespace
}  // namespace ctxfold::history
