// What was sent goes out again as it was, whatever happens to the engine or its store.
#include <gmock/gmock.h>

#include <atomic>
#include <boost/json/serialize.hpp>
#include <future>

#include "ctxfold/archive.h"
#include "engine/state.h"
#include "testing/agent.h"
#include "testing/samples.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kColdMinutes = 600;

class Stability : public ::testing::Test {
 protected:
  Stability() { agent_.model.binds_reasoning = true; }  // no batch until a test asks for one

  void read_files(size_t count) {
    for (size_t i = 0; i < count; ++i) {
      const std::string path = text::concat("f", agent_.files.size(), ".py");
      agent_.files[path] = testing::source_lines(40, agent_.files.size());
      agent_.step({agent_.read(path)});
    }
  }
  // Leaves a pointer and a batch behind.
  void work() {
    read_files(4);
    agent_.step({agent_.read("f3.py", 1, 60)});
    batch_after_a_pause();
  }
  void batch_after_a_pause(const std::function<void()>& before_pause = [] {}) {
    agent_.idle_steps(4);
    before_pause();
    agent_.model.binds_reasoning = false;
    ASSERT_GT(agent_.user("Go on.", kColdMinutes).batch_results, 0U);
  }
  void use_faulty_store() {
    agent_.restart("");
    State::of(*agent_.engine).store.before_transaction = [this] {
      if (before_write_) before_write_();
    };
  }
  Plan plan_all(Engine& engine, std::optional<SentRequest> last_sent = {}, Model model = {}) const {
    return engine.plan({.conversation = "main",
                        .messages = agent_.messages,
                        .model = std::move(model),
                        .last_sent = std::move(last_sent)});
  }
  static std::vector<std::string> views(const Plan& plan) {
    std::vector<std::string> texts;
    texts.reserve(plan.replacements.size());
    for (const Replacement& one : plan.replacements)
      texts.push_back(text::concat(one.message, ' ', one.text.value_or("")));
    return texts;
  }

  std::function<void()> before_write_;
  testing::Agent agent_;
};

TEST_F(Stability, WhatWasSentBringsBackALostLedgerWithOrWithoutReceipts) {
  work();
  for (const bool has_receipts : {true, false}) {
    SCOPED_TRACE(has_receipts);
    Plan before = plan_all(*agent_.engine);
    for (Replacement& one : before.replacements) {
      if (!has_receipts) one.receipt.clear();
    }
    Engine fresh({.options = R"({"storage": {"kind": "memory"}})", .use_environment = false});
    const Plan after = plan_all(fresh, SentRequest{agent_.messages.size(), before.replacements});
    EXPECT_EQ(views(after), views(before));
    for (const Replacement& one : after.replacements)
      EXPECT_TRUE(fresh.retrieve({.hash = one.hash, .conversation = "main"}).found);
  }
}

TEST_F(Stability, APointerWithoutAReceiptDoesNotOutlastItsTarget) {
  read_files(4);
  agent_.step({agent_.read("f0.py")});
  Plan before = plan_all(*agent_.engine, {}, agent_.model);
  for (Replacement& one : before.replacements) one.receipt.clear();
  Engine fresh({.options = R"({"storage": {"kind": "memory"}})", .use_environment = false});
  const SentRequest sent{agent_.messages.size(), before.replacements};
  ASSERT_EQ(views(plan_all(fresh, sent, agent_.model)), views(before));
  agent_.step({agent_.shell("true", "")});
  agent_.messages.back().started_ms += kColdMinutes * 60'000;
  agent_.messages.push_back({.parts = {{.text = "Go on."}}, .started_ms = INT64_MAX / 2});
  const Plan after = plan_all(fresh);
  ASSERT_THAT(views(after).front(), HasSubstr(" folded, "));
  EXPECT_THAT(views(after), ::testing::Each(::testing::Not(HasSubstr("same as"))));
}

TEST_F(Stability, AnAnswerThatNeverArrivedIsTakenBackForGood) {
  read_files(1);
  const Plan delivered = plan_all(*agent_.engine);
  agent_.step({agent_.read("f0.py", 1, 100)});
  ASSERT_NE(views(plan_all(*agent_.engine)), views(delivered));
  agent_.restart("");
  const SentRequest sent{agent_.messages.size(), delivered.replacements};
  agent_.messages.push_back({Message::Role::kAssistant, {agent_.shell("true", "ok")}});
  EXPECT_EQ(views(plan_all(*agent_.engine, sent)), views(delivered));
  agent_.restart("");
  EXPECT_EQ(views(plan_all(*agent_.engine)), views(delivered));
}

TEST_F(Stability, AnAnswerThatNeverArrivedStaysTakenBackAfterARevert) {
  read_files(1);
  const auto plan = [&](std::optional<SentRequest> last_sent = {}) {
    return plan_all(*agent_.engine, std::move(last_sent), agent_.model);
  };
  const Plan delivered = plan();
  agent_.step({agent_.read("f0.py", 1, 100)});
  ASSERT_NE(views(plan()), views(delivered));
  agent_.restart("");
  for (int i = 0; i < 2; ++i)
    agent_.messages.push_back({Message::Role::kAssistant, {agent_.shell("true", "ok")}});
  plan(SentRequest{agent_.messages.size(), delivered.replacements});
  agent_.messages.back() = {.parts = {{.text = "Not that."}}};
  EXPECT_EQ(views(plan()), views(delivered));
}

TEST_F(Stability, ARecordOfARequestWithAnUndoneCompactionLeavesOlderViewsAlone) {
  read_files(1);
  agent_.step({agent_.read("f0.py", 1, 100)});
  const Plan before = plan_all(*agent_.engine);
  agent_.restart("");
  const size_t size = agent_.messages.size();
  const SentRequest later{size, {}, Compaction{"record", size + 2, size + 4}};
  EXPECT_EQ(views(plan_all(*agent_.engine, later)), views(before));
}

TEST_F(Stability, ARevertMixesNoOldPointerWithALaterBatch) {
  read_files(4);
  agent_.step({agent_.read("f0.py")});
  const size_t with_pointer = agent_.messages.size();
  ASSERT_THAT(agent_.sent().back(), HasSubstr("same as"));
  agent_.user("And now?");
  batch_after_a_pause();
  const Plan batched = plan_all(*agent_.engine);
  ASSERT_THAT(agent_.sent()[4], ::testing::Not(HasSubstr("same as")));
  agent_.restart("");
  agent_.messages.resize(with_pointer + 1);
  const Model bound{.binds_reasoning = true};  // so that nothing is repaired
  const SentRequest sent{with_pointer, batched.replacements};
  EXPECT_EQ(views(plan_all(*agent_.engine, sent, bound)), views(batched));
}

TEST_F(Stability, ALowCountIsNoSignOfLostViewsWhereTheLastRequestIsKnown) {
  for (size_t i = 0; i < 30; ++i) {
    const std::string path = text::concat("f", i, ".py");
    agent_.files[path] = testing::source_lines(20, i);
    agent_.messages.push_back({Message::Role::kAssistant, {agent_.read(path)}});
  }
  agent_.messages.back().usage = {.input = 20'000};
  const size_t answered = agent_.messages.size() - 1;
  agent_.messages.push_back({.parts = {{.text = "Go on."}}});
  const auto batch_of = [&](std::optional<SentRequest> last_sent) {
    Engine fresh({.options = R"({"storage": {"kind": "memory"}})", .use_environment = false});
    const Model model{.context_limit = 40'000, .provider = "anthropic", .id = "claude-opus-5-5"};
    return plan_all(fresh, std::move(last_sent), model).batch_results;
  };
  EXPECT_EQ(batch_of(SentRequest{answered}), 0U);
  EXPECT_GT(batch_of(SentRequest{answered + 1}), 0U);  // that request may have been refused
  EXPECT_GT(batch_of({}), 0U);
}

TEST_F(Stability, APurgedLedgerIsWrittenAgainByARunningEngine) {
  work();
  Archive(*agent_.engine).purge({.content = true});
  agent_.idle_steps(1);
  const std::vector<std::string> before = agent_.sent();
  agent_.restart("");
  agent_.request();
  EXPECT_EQ(agent_.sent(), before);
  EXPECT_EQ(agent_.retrieve(before[0]), agent_.results()[0]->text);
}

TEST_F(Stability, AnEngineTakesUpABatchThatAnotherMadeAtTheSameResults) {
  read_files(4);
  Engine other(agent_.scratch.setup(R"("invalidation": "off")"));
  batch_after_a_pause([&] { plan_all(other); });
  agent_.idle_steps(1);
  EXPECT_EQ(views(plan_all(other)), views(plan_all(*agent_.engine)));
}

TEST_F(Stability, OfTwoEnginesThatDecideAtOnceTheFirstToCommitHolds) {
  read_files(1);
  use_faulty_store();
  agent_.request();
  Engine other(agent_.scratch.setup(R"("markerStyle": "compact")"));
  Plan theirs;
  before_write_ = [&] { theirs = plan_all(other); };
  agent_.step({agent_.read("f0.py", 1, 100)});
  EXPECT_THAT(agent_.sent().back(), HasSubstr("[ctxfold hash="));
  EXPECT_EQ(agent_.sent().back(), theirs.replacements.back().text);
}

TEST_F(Stability, AFullDiskChangesNothingThatWasSentAndLeavesNoHashDead) {
  use_faulty_store();
  work();
  std::vector<std::string> expected = agent_.sent();
  Archive(*agent_.engine).purge({.content = true});
  before_write_ = [] { throw Error("the disk is full"); };
  EXPECT_EQ(agent_.step({agent_.read("f3.py", 5, 60)}).warning, "the disk is full");
  expected.push_back(agent_.results().back()->text);
  EXPECT_EQ(agent_.sent(), expected);
  EXPECT_EQ(agent_.retrieve(expected[0]), agent_.results()[0]->text);

  agent_.idle_steps(1);
  before_write_ = nullptr;
  agent_.idle_steps(1);
  expected = agent_.sent();
  agent_.restart("");
  agent_.request();
  EXPECT_EQ(agent_.sent(), expected);
}

TEST_F(Stability, AHostsEditOfOneCallLeavesTheOtherViewsButNoPointerIntoIt) {
  work();
  agent_.step({agent_.write("new.py", testing::source_lines(10, 99))});
  const size_t write = agent_.messages.size() - 1;
  agent_.step({agent_.read("new.py")});
  const std::vector<std::string> before = agent_.sent();
  ASSERT_THAT(before.back(), HasSubstr("same as"));
  agent_.messages[write].parts[0].arguments = "{}";
  agent_.messages[1].parts[0].arguments = R"({"filePath": "f1.py", "note": "edited"})";
  for (int run = 0; run < 2; ++run, agent_.restart("")) {
    agent_.resend_all();
    agent_.request();
    const std::vector<std::string> after = agent_.sent();
    EXPECT_TRUE(std::equal(before.begin(), before.end() - 1, after.begin()));
    EXPECT_THAT(after.back(), ::testing::Not(HasSubstr("same as")));
  }
}

TEST_F(Stability, APlanInStepsEndsWithTheSameViews) {
  work();
  read_files(40);
  const Plan whole = plan_all(*agent_.engine);
  agent_.restart("");
  Plan plan{.unfinished = true};
  for (size_t calls = 0; plan.unfinished; ++calls) {
    ASSERT_LT(calls, 10'000U);
    plan = agent_.engine->plan(
        {.conversation = "main", .messages = agent_.messages, .time_limit_ms = 1});
  }
  EXPECT_EQ(views(plan), views(whole));
}

TEST_F(Stability, ConversationsThatTakeTurnsAreNotReadAgain) {
  constexpr size_t kConversations = 40;
  read_files(1);
  size_t lost = 0;
  for (size_t round = 0; round < 5; ++round) {
    lost = 0;
    for (size_t i = 0; i < kConversations; ++i) {
      const std::string id = std::to_string(i);
      if (!agent_.engine->plan({id, agent_.messages.size()}).out_of_sync) continue;
      agent_.engine->plan({id, 0, agent_.messages});
      ++lost;
    }
  }
  EXPECT_EQ(lost, 0U);
}

TEST_F(Stability, AfterInvalidOptionsOrWhenSwitchedOffOldViewsStayAndNoneAreAdded) {
  work();
  const std::string log = testing::sample_log(30'000, 1);
  const auto check = [&] {
    std::vector<std::string> expected = agent_.sent();
    agent_.step({agent_.read("f3.py", 1, 80)});
    agent_.user("And on.", kColdMinutes);
    expected.push_back(agent_.results().back()->text);
    EXPECT_EQ(agent_.sent(), expected);
    EXPECT_EQ(agent_.retrieve(expected[0]), agent_.results()[0]->text);
    EXPECT_EQ(agent_.engine->fold({.conversation = "main", .tool = "bash", .text = log}).reason,
              "disabled");
  };
  ctxfold::Setup broken = agent_.scratch.setup(R"("profile": "fast")");
  broken.replay_only = true;
  agent_.engine = std::make_unique<Engine>(broken);
  check();
  agent_.restart("");
  Engine(agent_.scratch.setup()).set_folding("main", false);
  check();
  EXPECT_TRUE(agent_.engine->fold({.conversation = "other", .tool = "bash", .text = log}).view);
  agent_.engine->set_folding("main", true);
  EXPECT_TRUE(agent_.engine->fold({.conversation = "main", .tool = "bash", .text = log}).view);
}

TEST_F(Stability, NothingNewIsHiddenFromAnAgentThatCannotRetrieve) {
  work();
  read_files(6);
  agent_.can_retrieve = false;
  agent_.model.context_limit = 1000;
  std::vector<std::string> expected = agent_.sent();
  agent_.step({agent_.read("f9.py")});
  expected.push_back(agent_.results().back()->text);
  agent_.user("And on.", kColdMinutes);
  EXPECT_EQ(agent_.sent(), expected);

  const std::string log = testing::sample_log(30'000, 1);
  EXPECT_EQ(agent_.engine->fold({.tool = "bash", .text = log, .can_retrieve = false}).reason,
            "cannot_retrieve");
  agent_.can_retrieve = true;
  EXPECT_GT(agent_.user("And on.", kColdMinutes).batch_results, 0U);
}

TEST_F(Stability, AResultKeepsItsViewWhileItsMessageGrows) {
  agent_.files["a.py"] = testing::source_lines(40, 1);
  History history{.conversation = "main", .arrival_only = true};
  history.messages = {{Message::Role::kAssistant, {agent_.read("a.py")}}};
  agent_.engine->plan(history);
  history.messages.push_back({Message::Role::kAssistant, {agent_.read("a.py", 1, 100)}});
  const Replacement pointer = agent_.engine->plan(history).replacements.back();
  ASSERT_TRUE(pointer.has_pointers);
  history.messages[1].parts.push_back(agent_.shell("true", "ok"));
  EXPECT_EQ(agent_.engine->plan(history).replacements.back().text, pointer.text);
  const Part& part = history.messages[1].parts[0];
  EXPECT_EQ(agent_.engine->without_pointers("fork", part.call_id, *pointer.text), part.text);
  EXPECT_EQ(agent_.engine->without_pointers("fork", "another call", *pointer.text), std::nullopt);
}

TEST_F(Stability, NoPointerLeadsToAResultThatTheHostMayYetCut) {
  agent_.files["a.py"] = testing::source_lines(40, 1);
  History history{.conversation = "main", .arrival_only = true};
  history.messages = {{Message::Role::kAssistant}};
  for (int i = 0; i < 2; ++i) {
    history.messages[0].parts.push_back(agent_.read("a.py"));
    for (const Replacement& replacement : agent_.engine->plan(history).replacements)
      EXPECT_FALSE(replacement.has_pointers);
  }
}

// A host that keeps only the views, and adds a reminder to each.
class StoredViews : public Stability {
 protected:
  std::string arrive(Part result) {
    history_.messages.push_back({Message::Role::kAssistant, {std::move(result)}});
    Part& part = history_.messages.back().parts[0];
    const Plan plan = agent_.engine->plan(history_);
    if (!plan.replacements.empty() &&
        plan.replacements.back().message + 1 == history_.messages.size())
      part.text = *plan.replacements.back().text;
    part.text += "\n\n<system-reminder>\nMind the tests.\n</system-reminder>";
    part.stored = true;
    return part.text;
  }
  void resume_as(const std::string& conversation) {
    agent_.restart("");
    history_.conversation = conversation;
    EXPECT_FALSE(agent_.engine->follows(conversation));
    agent_.engine->plan(history_);
    EXPECT_TRUE(agent_.engine->follows(conversation));
  }

  History history_{.conversation = "main", .arrival_only = true};
};

TEST_F(StoredViews, AForkPointsAtTheTextBehindAStoredView) {
  agent_.files["a.py"] = testing::source_lines(40, 1);
  ASSERT_THAT(arrive(agent_.read("a.py")), ::testing::HasSubstr("only some lines numbered"));
  resume_as("fork");
  EXPECT_THAT(arrive(agent_.read("a.py")), ::testing::HasSubstr("the read of a.py]"));
}

TEST_F(StoredViews, APointerWhoseTargetIsGoneIsStillGuardedAndIsNoTarget) {
  agent_.files["a.py"] = testing::source_lines(40, 1);
  arrive(agent_.read("a.py"));
  const std::string view = arrive(agent_.read("a.py"));
  const size_t start = view.find("[… ");
  ASSERT_NE(start, std::string::npos);
  const std::string gap = view.substr(start, view.find('\n', start) - start);
  history_.messages.erase(history_.messages.begin());
  resume_as("main");
  EXPECT_TRUE(agent_.engine->check_call(
      "main", "write", serialize(boost::json::object{{"filePath", "a.py"}, {"content", gap}})));
  for (int i = 0; i < 3; ++i) arrive(agent_.shell("true", "ok"));
  EXPECT_THAT(arrive(agent_.read("a.py")), ::testing::Not(::testing::HasSubstr("[… ")));
}

TEST_F(StoredViews, AResultThatWasStoredWholeStaysWhole) {
  agent_.files["a.py"] = testing::source_lines(40, 1);
  history_.messages = {{Message::Role::kAssistant, {agent_.read("a.py")}}};
  ASSERT_EQ(agent_.engine->plan(history_).replacements.size(), 1U);
  history_.messages[0].parts[0].stored = true;  // the reply never reached the host
  EXPECT_THAT(agent_.engine->plan(history_).replacements, ::testing::IsEmpty());
}

TEST_F(StoredViews, AStepMayGrowAndBeRewordedWithoutTheEarlierMessages) {
  agent_.files["a.py"] = testing::source_lines(40, 1);
  arrive(agent_.shell("true", "ok"));
  arrive(agent_.read("a.py"));
  History rest{
      .conversation = "main", .kept = 1, .messages = {history_.messages[1]}, .arrival_only = true};
  std::vector<Part>& parts = rest.messages[0].parts;
  parts.insert(parts.begin(), {.text = "I will read it."});
  parts.push_back(agent_.read("a.py"));
  const Plan plan = agent_.engine->plan(rest);
  ASSERT_EQ(plan.replacements.size(), 2U);
  EXPECT_EQ(plan.replacements[0].part, 1U);
  EXPECT_EQ(plan.replacements[1].part, 2U);
}

TEST_F(Stability, AFoldThatHangsHoldsUpNoOtherCall) {
  std::promise<void> entered, released;
  std::atomic<bool> first = true;
  ctxfold::Setup setup = agent_.scratch.setup(R"("textStrategy": "kompress")");
  setup.scorer = [&](std::span<const std::string_view> words) {
    if (first.exchange(false)) {
      entered.set_value();
      released.get_future().wait();
    }
    return std::vector<WordScore>(words.size(), {1, 1});
  };
  Engine engine(setup);
  const Part page{.type = Part::Type::kTool,
                  .text = testing::sample_prose(20'000, 1),
                  .tool = "webfetch",
                  .fold_with_request = ""};
  auto slow = std::async(std::launch::async, [&] {
    engine.plan({"slow", 0, {{Message::Role::kAssistant, {page}}}});
    if (first.exchange(false)) entered.set_exception(std::make_exception_ptr(Error("not scored")));
  });
  entered.get_future().get();
  const std::string log = testing::sample_log(30'000, 1);
  const Folded folded = engine.fold({.conversation = "main", .tool = "bash", .text = log});
  EXPECT_TRUE(engine.retrieve({.hash = folded.hash}).found);
  EXPECT_FALSE(engine.plan({"main", 0, {{Message::Role::kUser, {{.text = "go"}}}}}).out_of_sync);
  engine.tidy();
  released.set_value();
  slow.get();
}

}  // namespace
}  // namespace ctxfold::engine
