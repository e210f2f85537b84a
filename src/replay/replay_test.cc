#include "replay/replay.h"

#include <gmock/gmock.h>

#include <set>

#include "ctxfold/archive.h"
#include "replay/hindsight.h"
#include "report/side_by_side.h"
#include "testing/samples.h"
#include "testing/scratch.h"
#include "testing/views.h"
#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

class Replay : public ::testing::Test {
 protected:
  Replay() {
    settings_.use_environment = false;
    recorder_.add_user_turn("go");
  }

  Place call(std::string_view tool, std::string arguments, std::string result, int64_t at_ms = 0) {
    recorder_.now_ms = at_ms;
    const Place place{recorder_.add_step(at_ms), 0};
    recorder_.add_parts(place.turn, {{.type = Part::Type::kTool,
                                      .call_id = std::to_string(place.turn),
                                      .tool = std::string(tool),
                                      .arguments = std::move(arguments)}});
    recorder_.set_result(place, std::move(result));
    return place;
  }
  void small_steps(size_t count, int64_t at_ms = 0) {
    for (size_t i = 0; i < count; ++i) call("bash", R"({"command":"true"})", "ok", at_ms);
  }
  Outcome run() const { return replay(recorder_.recording, settings_); }
  size_t times_noted(std::string_view words) const {
    for (const auto& [caveat, count] : run().caveats) {
      if (text::contains(caveat.second, words)) return count;
    }
    return 0;
  }
  Figures sums() const { return total(run().counts); }

  const std::string log_ = testing::lines(900, [](size_t i) {
    return text::concat("2026-03-01T10:00:00Z INFO served job_", 1000 + i, " in ", i % 90, " ms");
  });
  hosts::Recorder recorder_{"test"};
  Settings settings_;
};

TEST_F(Replay, WithNothingToFoldTheDefinitionsAreALoss) {
  small_steps(10);
  const Figures figures = sums();
  EXPECT_EQ(figures.requests, 10);
  EXPECT_GT(figures.bill_with, figures.bill_without);
  settings_.options = R"({"enabled": false})";
  EXPECT_EQ(sums().bill_with, figures.bill_without);
}

TEST_F(Replay, ChargesOneExtraTurnForWhatAViewHidAndAStepUsed) {
  call("bash", R"({"command":"serve"})", log_);
  call("bash", R"({"command":"inspect job_9999"})", "ok");
  const Figures guessed = sums();
  EXPECT_EQ(guessed.retrievals, 0);
  EXPECT_LT(guessed.bill_with, guessed.bill_without / 2);

  recorder_.recording.turns.back().message.parts[0].arguments =
      R"({"command":"inspect job_1450 job_1451"})";
  const Figures needed = sums();
  EXPECT_EQ(needed.retrievals, 1);
  EXPECT_EQ(needed.extra_turns, 1);
  EXPECT_GT(needed.bill_with, guessed.bill_with + needed.retrieved_tokens);
  EXPECT_EQ(needed.requests, guessed.requests);

  recorder_.recording.directory = "/job_1450/job_1451";
  EXPECT_EQ(sums().retrievals, 0);
}

TEST_F(Replay, ChargesNothingForWhatTheHostItselfDropped) {
  const Place log = call("bash", R"({"command":"serve"})", log_);
  small_steps(1);
  recorder_.edit({log});
  call("bash", R"({"command":"inspect job_1450"})", "ok");
  const Outcome outcome = run();
  EXPECT_EQ(total(outcome.counts).retrievals, 0);
  EXPECT_LT(outcome.requests[2].context_without, outcome.requests[1].context_without / 2);
}

TEST_F(Replay, APauseEmptiesTheCacheUnlessIgnored) {
  small_steps(1, 1000);
  small_steps(1, 1000 + 3'600'000);
  const int64_t cold = sums().bill_without;
  settings_.ignore_pauses = true;
  EXPECT_NEAR(static_cast<double>(cold - sums().bill_without), 1.15 * 6701, 1);
}

TEST_F(Replay, AResultFoldedAtTheTimeCountsOnlyIfItsSizeIsKnown) {
  const Place view = call("bash", "{}", testing::shown(log_));
  small_steps(1);
  recorder_.recording.ran_with_ctxfold = true;
  EXPECT_EQ(run().saving, Saving::kUnknown);
  EXPECT_EQ(sums().sent_with, sums().sent_without);
  recorder_.origin(view).tokens_unfolded = 20'000;
  EXPECT_GT(run().requests[1].context_without, 26'000);
}

TEST_F(Replay, ReadsNoFileThatARecordingNamesOutsideTheHostsFolder) {
  const testing::Scratch scratch;
  recorder_.recording.directory = scratch.path().string();
  recorder_.origin(call("bash", "{}", log_)) = {
      true, scratch.write("private", "private\n" + log_).string()};
  const Outcome outcome = run();
  EXPECT_EQ(times_noted("cut by the host"), 1);
  EXPECT_EQ(outcome.largest_folds.at(0).view.find("private"), std::string::npos);
}

// A recording and a live run share one cost model, and must agree.
TEST_F(Replay, AgreesWithTheLiveCountsOfTheSameConversation) {
  call("bash", R"({"command":"serve"})", log_);
  for (size_t i = 0; i < 60; ++i) {
    call("read", text::concat(R"({"filePath":"/p/)", testing::word(i % 50), "\"}"),
         testing::sample_python(9000, i % 50));
  }
  settings_.context_limit = 100'000;
  settings_.dollars_per_million = 10;
  const Figures replayed = sums();
  ASSERT_GT(replayed.batches, 0);
  ASSERT_EQ(replayed.extra_turns, 0);

  const testing::Scratch scratch;
  {
    Engine engine(scratch.setup());
    History history{.conversation = "c", .model = {10, 50, 1, 12.5, 100'000}};
    for (Turn& turn : recorder_.recording.turns) {
      Part& part = turn.message.parts[0];
      if (part.type == Part::Type::kTool) {
        engine.plan(history);
        part.text = engine.fold({"c", "", part.tool, part.arguments, part.text, "go"})
                        .view.value_or(part.text);
      }
      history.messages.push_back(turn.message);
    }
  }
  Engine reader(scratch.setup());
  const Figures live = total(Archive(reader).counts(""));
  for (const auto& [name, figure] : kFigureNames) {
    if (!name.starts_with("output") && name != "unfoldedTokens") {
      EXPECT_EQ(live.*figure, replayed.*figure) << name;
    }
  }
}

// Turns of twelve large reads each, with an hour before every prompt.
class ReplayedRecords : public Replay, public ::testing::WithParamInterface<const char*> {
 protected:
  static constexpr int64_t kHour = 3'600'000;

  ReplayedRecords() {
    recorder_.recording.host = &hosts::find_host(GetParam());
    recorder_.use_model("", "claude-opus-5-6");
    for (int64_t turn = 1; turn <= 3; ++turn) {
      const int64_t at = 2 * turn * kHour;
      recorder_.now_ms = at;
      recorder_.add_user_turn(text::concat("Task ", turn));
      for (size_t i = 0; i < 12; ++i) {
        const size_t seed = static_cast<size_t>(turn) * 100 + i;
        call("read", text::concat(R"({"filePath":"/p/)", seed, "\"}"),
             testing::sample_prose(30'000, seed), at + static_cast<int64_t>(i));
      }
      recorder_.add_parts(recorder_.add_step(at + 100), {{.text = "Done."}});
    }
  }

  // Makes the requests as the host's adapter would, with a new engine at each of these turns.
  Figures live(const std::set<size_t>& restarts = {}, size_t window = 0) const {
    const testing::Scratch scratch;
    auto engine = std::make_unique<Engine>(scratch.setup());
    History history{.conversation = "c",
                    .model = {.context_limit = window, .id = "claude-opus-5-6"}};
    history.compaction = recorder_.recording.host->compaction;
    std::vector<Message>& messages = history.messages;
    for (size_t number = 0; const Turn& turn : recorder_.recording.turns) {
      if (restarts.contains(number++)) {
        engine.reset();
        engine = std::make_unique<Engine>(scratch.setup());
      }
      if (turn.message.role == Message::Role::kAssistant) {
        const std::optional<Compaction> made = engine->plan(history).compaction;
        if (made && history.compaction == History::Compacting::kStored) {
          messages.erase(messages.begin() + 1,
                         messages.begin() + static_cast<ptrdiff_t>(made->first_kept));
          messages[0] = {.parts = {{.text = made->record}}};
          engine->plan(history);
        }
      }
      messages.push_back(turn.message);
    }
    engine.reset();
    Engine reader(scratch.setup());
    return total(Archive(reader).counts(""));
  }
};

double share_sent(const Figures& sums) {
  return static_cast<double>(sums.sent_with) / static_cast<double>(sums.sent_without);
}

TEST_P(ReplayedRecords, ChargesEachCompactionItsRewriteAndItsReadingAgain) {
  const Outcome outcome = run();
  const Figures sums = total(outcome.counts);
  EXPECT_EQ(sums.compactions, 2);
  EXPECT_EQ(sums.extra_turns, 2 * models::kReadAgainSteps);
  EXPECT_LT(sums.cost_with, sums.cost_without * 8 / 10);
  const auto first = std::ranges::find_if(outcome.requests, &RequestRecord::batch);
  EXPECT_GT(first->bill_with, first->context_with);
  EXPECT_NEAR(static_cast<double>(first[2].context_with - first->context_with),
              models::kReadAgainTokens, 500);

  settings_.options = R"({"compaction": "off"})";
  const Figures off = this->sums();
  EXPECT_EQ(off.compactions, 0);
  EXPECT_EQ(off.bill_without, sums.bill_without);
}

TEST_P(ReplayedRecords, ChargesATurnForWhatOnlyAFoldedCallHeld) {
  Part& early = recorder_.recording.turns[2].message.parts[0];
  early.arguments = R"({"filePath":"/p/a","why":"rare_module_name"})";
  early.text += "\nrare_function_name";
  call("bash", R"({"command":"grep rare_function_name rare_module_name"})", "ok", 6 * kHour + 200);
  EXPECT_EQ(sums().retrievals, 2);
  EXPECT_EQ(sums().extra_turns, 2 * models::kReadAgainSteps + 1);
}

TEST_P(ReplayedRecords, IsCountedLiveAsInAReplayAndAcrossARestart) {
  const Figures replayed = sums();
  const Figures counted = live();
  EXPECT_EQ(counted.compactions, 2);
  EXPECT_EQ(counted.requests, replayed.requests);
  EXPECT_GT(counted.compaction_saving, counted.compaction_cost);
  EXPECT_LE(counted.sent_without, replayed.sent_without);
  EXPECT_GT(counted.sent_without, replayed.sent_without * 9 / 10);
  for (const size_t restart : {16, 20}) {
    const Figures restarted = live({restart});
    EXPECT_EQ(restarted.compactions, 2) << restart;
    EXPECT_NEAR(share_sent(restarted), share_sent(counted), 0.03) << restart;
  }
}

TEST_P(ReplayedRecords, ClaimsNothingBeyondTheWindowOfTheHostAlone) {
  constexpr int64_t kWindow = 150'000;
  const Figures counted = live({}, kWindow);
  EXPECT_LT(counted.sent_without, live().sent_without * 8 / 10);
  EXPECT_LT(counted.sent_without, counted.requests * kWindow);
}

INSTANTIATE_TEST_SUITE_P(Replay, ReplayedRecords,
                         ::testing::Values("opencode-v1", "pi", "claude-code"));

TEST(Hindsight, FindsAnEditedLineWhateverNumbersItsListing) {
  for (const char* listing :
       {"7:   return a + b;", "     7→  return a + b;", "7\treturn a + b;\r"}) {
    for (const char* edit :
         {R"({"edits":[{"old_string":"x\n  return a + b;"}]})",
          R"({"input":"*** Begin Patch\n-  return a + b;\n+  return a - b - c;"})"}) {
      const std::vector<Need> needs =
          needs_of({.parts = {{.type = Part::Type::kTool, .arguments = edit}}});
      ASSERT_EQ(needs.size(), 1) << edit;
      Hindsight hindsight;
      hindsight.hide({}, listing);
      EXPECT_TRUE(hindsight.find_hidden(needs[0])) << listing;
      hindsight.show("+  return a + b;");
      EXPECT_FALSE(hindsight.find_hidden(needs[0]));
    }
  }
}

TEST(SideBySide, HoldsEveryLineOfBothTextsInOrder) {
  for (const testing::SampleKind& kind : testing::sample_kinds()) {
    const std::string original = kind.generate(30'000, 3);
    const std::string view = testing::shown(original);
    std::vector<std::string_view> left, right;
    for (const report::Row& row : report::align(original, view)) {
      if (row.line > 0) left.push_back(row.original);
      if (row.view) right.push_back(*row.view);
    }
    for (const auto& [side, whole] : {std::pair{&left, &original}, {&right, &view}}) {
      const text::Lines lines(*whole);
      ASSERT_EQ(side->size(), lines.size()) << kind.name;
      for (size_t i = 0; i < lines.size(); ++i)
        ASSERT_EQ(text::trim_right((*side)[i]), text::trim_right(lines[i])) << kind.name;
    }
  }
}

TEST(SideBySide, FollowsAGapPastAnEqualLineAndWrapsByWidth) {
  EXPECT_EQ(report::side_by_side_text(
                report::align("top\n}\n\x1b漢字漢字漢字漢字\n}\n", "top\n[… lines 2-3]\n}\nmarker"),
                1, 35),
            "    ORIGINAL       │ VIEW\n"
            "1   top            │ top\n"
            "2 - }              │ [… lines 2-3]\n"
            "3 - ␛漢字漢字漢字  │\n"
            "  - 漢字           │\n"
            "4   }              │ }\n"
            "                   │ marker\n");
}

}  // namespace
}  // namespace ctxfold::replay
