#include "config/policy.h"

#include <gtest/gtest.h>

namespace ctxfold::config {
namespace {

Options with_rules(const std::string& rules, const std::string& members = "") {
  return load_options({.options = R"({"toolPolicy": {"rules": [)" + rules + "]}, " + members + "}",
                       .use_environment = false});
}

std::string rule_for(const Options& options, std::string_view tool, const std::string& command = "",
                     const std::vector<std::string>& paths = {}) {
  return policy_for(options, tool, {.command = command, .paths = paths}).rule->id;
}

TEST(Policy, RulesAreTriedInTheDocumentedOrder) {
  const Options options = with_rules(
      R"({"id": "first", "tools": ["mine_?", "headroom_*", "ctx_a", "Read"], "action": "compress"},
         {"tools": ["mine_*"], "action": "preserve"})",
      R"("skipTools": ["mine_*", "ctx_b", "old"])");
  const std::vector<std::pair<const char*, const char*>> cases{
      {"headroom_retrieve", "own-tools"},
      {"mcp__ctxfold__headroom_retrieve", "own-tools"},
      {"MINE_1", "first"},
      {"mine_12", "rule-2"},
      {"ctx_a", "first"},
      {"read", "first"},
      {"old", "skip-list"},
      {"ctx_b", "skip-list"},
      {"ctx_c", "ctx-tools"},
      {"Edit", "exact-content"},
      {"write", "exact-content"},
      {"apply_patch", "exact-content"},
      {"fs_read_file", "exact-content"},
      {"skill", "directive-content"},
      {"bash", "default"}};
  for (const auto& [tool, id] : cases) EXPECT_EQ(rule_for(options, tool), id) << tool;
}

TEST(Policy, ARuleNeedsEachOfItsSelectorsToMatch) {
  const Options options = with_rules(
      R"({"id": "plans", "tools": ["bash"], "commands": ["terraform *"], "action": "preserve"},
         {"id": "fixtures", "paths": ["test/*.json"], "action": "preserve"})",
      R"("noFoldForPatterns": ["*.yml"])");
  EXPECT_EQ(rule_for(options, "bash", " terraform plan"), "plans");
  EXPECT_EQ(rule_for(options, "pwsh", "terraform plan"), "default");
  EXPECT_EQ(rule_for(options, "bash", "make"), "default");
  EXPECT_EQ(rule_for(options, "bash", "cat", {"/w/a.c", "/w/test/a.json"}), "fixtures");
  EXPECT_EQ(rule_for(options, "bash", "cat", {"/w/latest/a.json"}), "default");
  EXPECT_EQ(rule_for(options, "grep", "", {"/w/ci.yml"}), "skip-list");
}

TEST(Policy, MinimumsFallBackToTheGlobalOnesAndThenToTheProfile) {
  const std::string rules =
      R"({"tools": ["a"], "action": "compress", "minimum": {"tokens": 7}, "strength": "aggressive"},
         {"tools": ["b"], "action": "compress", "minimum": "always"})";
  const auto minimums = [](const Options& options, const char* tool) {
    const Policy policy = policy_for(options, tool, {});
    return std::vector{policy.minimum_tokens, policy.minimum_chars, policy.floor_chars};
  };
  using Sizes = std::vector<size_t>;
  EXPECT_EQ(minimums(with_rules(rules), "other"), (Sizes{25, 25, 0}));
  EXPECT_EQ(minimums(with_rules(rules, R"("profile": "legacy")"), "other"), (Sizes{2000, 8000, 0}));
  const Options options = with_rules(rules, R"("thresholdChars": 900, "minChars": 5000)");
  EXPECT_EQ(minimums(options, "a"), (Sizes{7, 900, 5000}));
  EXPECT_EQ(minimums(options, "b"), (Sizes{0, 0, 0}));
  EXPECT_LT(fewest_foldable_bytes(options), 5000U);
  EXPECT_EQ(policy_for(options, "a", {}).strength, fold::Strength::kAggressive);
  EXPECT_EQ(policy_for(options, "b", {}).strength, fold::Strength::kBalanced);
}

TEST(Policy, AnAdapterMaySkipOnlyToolsThatNoRuleCouldFold) {
  const Options options = with_rules(
      R"({"tools": ["read"], "paths": ["*.log"], "action": "compress"},
         {"tools": ["bash"], "commands": ["git *"], "action": "preserve"})");
  EXPECT_TRUE(always_preserved(options, "edit"));
  EXPECT_FALSE(always_preserved(options, "read"));
  EXPECT_FALSE(always_preserved(options, "bash"));
}

}  // namespace
}  // namespace ctxfold::config
