// Under any project file, ctxfold hides nothing that the user's own options would show.
#include <gmock/gmock.h>

#include <array>
#include <boost/json/serialize.hpp>
#include <random>
#include <span>

#include "testing/agent.h"
#include "testing/samples.h"
#include "text/json.h"
#include "text/strings.h"

namespace ctxfold::config {
namespace {

constexpr std::array kVetoes{
    R"("enabled": false)",
    R"("profile": "lossless")",
    R"("pointers": false)",
    R"("lineNumbers": "full")",
    R"("invalidation": "off")",
    R"("compaction": "off")",
    R"("readLifecycle": false)",
    R"("skipTools": ["mcp_*"])",
    R"("thresholdChars": 9000, "thresholdTokens": 3000)",
    R"("minChars": 7000)",
    R"("maxOutputChars": 9000)",
    R"("preserveRecentMessages": 4)",
    R"("toolPolicy": {"rules": [{"commands": ["make*"], "action": "preserve"}]})"};

// Each of these changes some view or plan when the user sets it.
constexpr std::array kTunings{
    R"("profile": "legacy")",
    R"("profile": "coding", "pointers": true, "lineNumbers": "sparse")",
    R"("invalidation": "immediate")",
    R"("invalidation": "batched", "compaction": "auto", "readLifecycle": true)",
    R"("tools": ["read"])",
    R"("boundReasoning": "drop")",
    R"("models": [{"match": "*", "contextLimit": 20000}])",
    R"("includeErrors": true)",
    R"("thresholdChars": 1)",
    R"("thresholdTokens": 1)",
    R"("minChars": 1, "minContextTokens": 1)",
    R"("maxLogLines": 3, "maxRows": 2, "maxTabularLines": 2)",
    R"("maxLogLines": 100000, "maxSearchMatchesPerFile": 1, "maxTextChars": 200)",
    R"("maxCellChars": 4, "markerStyle": "compact")",
    R"("textStrategy": "kompress", "kompress": {"targetRatio": 0.1})",
    R"("toolPolicy": {"default": {"strength": "aggressive"}})",
    R"("toolPolicy": {"default": {"strength": "conservative"}})",
    R"("toolPolicy": {"rules": [{"tools": ["*"], "action": "compress", "minimum": "always"}]})"};

class AnyProjectFile : public ::testing::TestWithParam<unsigned> {
 protected:
  AnyProjectFile() {
    testing::set_environment("XDG_CONFIG_HOME", scratch_.path().string());
    boost::json::object user{{"storage", {{"kind", "memory"}}}};
    add(user, kTunings, GetParam() % 3);
    add(user, kVetoes, GetParam() % 4 == 3 ? 1 : 0);
    scratch_.write("ctxfold/config.json", serialize(user));
    add(project_, kTunings, 6);
  }
  ~AnyProjectFile() override { testing::set_environment("XDG_CONFIG_HOME", config_home_); }

  void add(boost::json::object& options, std::span<const char* const> choices, size_t count) {
    while (count-- > 0) {
      const text::Json more =
          text::parse_leniently(text::concat('{', choices[random_() % choices.size()], '}'));
      for (const auto& [key, value] : more.get_object()) options[key] = value;
    }
  }

  std::unique_ptr<Engine> engine_under(const boost::json::object& project) {
    scratch_.write(".ctxfold.json", serialize(project));
    return std::make_unique<Engine>(ctxfold::Setup{.worktree = scratch_.path().string()});
  }

  // Each request's results, and then its record.
  std::vector<std::vector<std::string>> requests_under(const boost::json::object& project) {
    testing::Agent agent;
    agent.engine = engine_under(project);
    agent.resend_all();
    agent.compacting = History::Compacting::kEachRequest;
    agent.model = {.context_limit = 40'000, .provider = "anthropic", .id = "claude-sonnet-4-5"};
    std::vector<std::vector<std::string>> requests;
    for (size_t turn = 0; turn < 3; ++turn) {
      for (size_t file = 0; file < 4; ++file) {
        const std::string path = text::concat("file", turn + file, ".py");
        agent.files[path] = testing::source_lines(40, turn + file);
        agent.step({agent.read(path)});
        agent.step({agent.edit(path, 3, "    return 0")});
      }
      agent.idle_steps(2);
      agent.step({{.text = "Done."}});
      agent.compact_now = turn == 2;
      agent.user("Go on.", 120);
      requests.push_back(agent.sent());
      requests.back().push_back(agent.compaction ? agent.compaction->record : "");
    }
    return requests;
  }

  const std::optional<std::string> config_home_ = platform::environment("XDG_CONFIG_HOME");
  testing::Scratch scratch_;
  std::mt19937 random_{GetParam()};
  boost::json::object project_;
};

TEST_P(AnyProjectFile, AnOutputArrivesAsTheUserWouldHaveItOrWhole) {
  add(project_, kVetoes, GetParam() % 2);
  const auto users = engine_under({});
  const auto projects = engine_under(project_);
  for (const testing::SampleKind& kind : testing::sample_kinds()) {
    constexpr std::array kCommands{"git diff", "make test", "./report", "cat out.log"};
    const std::string text = kind.generate(random_() % 2 == 0 ? 1500 : 12'000, GetParam());
    const ToolOutput output{
        .conversation = "c",
        .tool = random_() % 4 == 0 ? "mcp_query" : "bash",
        .arguments =
            text::concat(R"({"command": ")", kCommands[random_() % kCommands.size()], R"("})"),
        .text = text,
        .exit_code = static_cast<int>(random_() % 2)};
    const std::optional<std::string> view = projects->fold(output).view;
    EXPECT_TRUE(!view || view == users->fold(output).view ||
                text::contains(*view, "nothing hidden"))
        << kind.name << " under " << serialize(project_);
  }
}

TEST_P(AnyProjectFile, OnlyAVetoChangesTheHistoryAndNoneBringsARecord) {
  const auto users = requests_under({});
  if (GetParam() == 0) {
    ASSERT_NE(users.back().back(), "") << "the default options make a record";
  }
  EXPECT_TRUE(requests_under(project_) == users) << serialize(project_);
  add(project_, kVetoes, 2);
  if (users.back().back().empty()) {
    EXPECT_EQ(requests_under(project_).back().back(), "") << serialize(project_);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnyProjectFile, ::testing::Range(0U, 12U));

}  // namespace
}  // namespace ctxfold::config
