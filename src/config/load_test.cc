#include <gmock/gmock.h>

#include <map>

#include "config/policy.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "testing/scratch.h"
#include "text/strings.h"

namespace ctxfold::config {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Load : public ::testing::Test {
 protected:
  Load() {
    for (const char* name :
         {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "CTXFOLD_DISABLE", "HEADROOM_ENABLED",
          "HEADROOM_PROXY_URL", "HEADROOM_ALLOW_REMOTE", "HEADROOM_TIMEOUT_MS",
          "HEADROOM_MIN_CONTEXT_TOKENS", "HEADROOM_MIN_MESSAGE_CHARS"}) {
      set(name, "");
    }
    for (const char* name : {"HOME", "USERPROFILE"}) set(name, home_.string());
    std::filesystem::create_directories(project_);
  }
  ~Load() override {
    for (const auto& [name, value] : before_) testing::set_environment(name.c_str(), value);
  }

  void set(const char* name, const std::string& value) {
    before_.try_emplace(name, platform::environment(name));
    testing::set_environment(name, value);
  }
  void user_file(std::string_view text) {
    scratch_.write("home/.config/ctxfold/config.json", text);
  }
  void project_file(std::string_view text) { scratch_.write("project/.ctxfold.json", text); }

  Options load(const std::string& options = "{}") const {
    return load_options(
        {.options = options, .worktree = project_.string(), .spill_folders = {spill_.string()}});
  }
  std::string error(const std::string& options = "{}") const {
    try {
      load(options);
    } catch (const Error& failure) {
      return failure.what();
    }
    return "accepted";
  }

  testing::Scratch scratch_;
  const std::filesystem::path home_ = scratch_.path() / "home";
  const std::filesystem::path project_ = scratch_.path() / "project";
  const std::filesystem::path spill_ = scratch_.path() / "spill";
  std::map<std::string, std::optional<std::string>> before_;
};

TEST_F(Load, DefaultsKeepOneStoreForTheUserAndTrustTheProjectAndTheHost) {
  EXPECT_EQ(load().storage.path, home_ / ".local/state/ctxfold/store.sqlite");
  EXPECT_THAT(load().allowed_roots, ElementsAre(project_, spill_));
  set("XDG_STATE_HOME", "relative");
  EXPECT_EQ(load().storage.path, home_ / ".local/state/ctxfold/store.sqlite");
  set("XDG_STATE_HOME", spill_.string());
  EXPECT_EQ(load().storage.path, spill_ / "ctxfold/store.sqlite");
}

TEST_F(Load, ReadsTheOptionsOfOpencodeHeadroom) {
  const Options o = load(R"({"engine": "native", "profile": "legacy", "thresholdTokens": 1,
    "thresholdChars": 2, "ttlHours": 0.5, "maxOutputChars": 3, "skipTools": ["mine_*"],
    "storage": {"kind": "bun-sqlite", "path": "a/ccr.sqlite", "maxEntries": 4, "maxBytes": 5,
                "busyTimeoutMs": 0},
    "outputFiles": {"allowedRoots": [".", "~/logs"], "trustedTools": []}, "readLifecycle": false,
    "debug": true, "debugLevel": "trace", "debugSink": "both", "debugPath": "d.ndjson"})");
  EXPECT_EQ(o.profile, Profile::kLegacy);
  EXPECT_THAT((std::vector{*o.threshold_tokens, *o.threshold_chars, o.max_output_chars,
                           o.storage.max_entries, o.storage.max_bytes}),
              ElementsAre(1, 2, 3, 4, 5));
  EXPECT_TRUE(o.storage.ttl == 30min && o.storage.busy_timeout == 0ms && !o.storage.in_memory);
  EXPECT_EQ(o.storage.path, project_ / "a/ccr.sqlite");
  EXPECT_THAT(o.skip_tools, ElementsAre("mine_*"));
  EXPECT_THAT(o.allowed_roots, ElementsAre(project_, home_ / "logs"));
  EXPECT_TRUE(o.trusted_tools.empty() && o.history.read_lifecycle == false);
  EXPECT_TRUE(o.debug.enabled && o.debug.detailed && o.debug.to_file && o.debug.to_metadata);
  EXPECT_EQ(o.debug.path, project_ / "d.ndjson");
  EXPECT_TRUE(load(R"({"storage": {"kind": "memory"}})").storage.in_memory);
}

TEST_F(Load, ReadsTheOptionsOfDshHeadroom) {
  const Options o = load(R"({"enabled": false, "minChars": 1, "maxRows": 2, "maxCellChars": 3,
    "maxSearchMatchesPerFile": 4, "maxLogLines": 5, "maxTextChars": 6, "maxTabularLines": 7,
    "excludeTools": ["a"], "noFoldForTools": ["b"], "noFoldForPatterns": ["c"],
    "markerStyle": "compact", "includeErrors": true, "textStrategy": "head-tail",
    "kompress": {"enabled": false, "minWords": 8, "chunkWords": 9, "scoreThreshold": 0.25,
                 "targetRatio": null, "mustKeep": false, "maxWordChars": 10},
    "ccr": {"enabled": false, "persist": false, "ttlMs": 1500, "maxEntries": 11}})");
  const fold::Settings& s = o.settings;
  const fold::KompressSettings& k = s.kompress;
  EXPECT_THAT((std::vector{o.min_chars, *s.max_rows, *s.max_cell_chars, *s.max_matches_per_file,
                           *s.max_log_lines, *s.max_text_chars, *s.max_table_lines, k.min_words,
                           k.chunk_words, k.max_word_chars, o.storage.max_project_entries}),
              ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_EQ(o.exclude_tools[0] + o.no_fold_tools[0] + o.no_fold_patterns[0], "abc");
  EXPECT_EQ(o.marker_style, fold::MarkerStyle::kCompact);
  EXPECT_EQ(s.text_strategy, fold::TextStrategy::kHeadTail);
  EXPECT_TRUE(!k.enabled && !k.must_keep && !k.target_ratio && k.score_threshold == 0.25);
  EXPECT_TRUE(!o.enabled && o.include_errors && !o.keep_originals && o.storage.in_memory);
  EXPECT_TRUE(o.storage.ttl == 1500ms);
}

TEST_F(Load, ReadsTheOptionsForHistoryAndForAProxy) {
  const Options o = load(R"({"tools": ["read"], "logLevel": "debug", "preserveRecentMessages": 1,
    "preserveOldestMessages": 2, "minMessagesForActivation": 3, "registryPath": "~/r.json",
    "minContextTokens": 4, "minMessageChars": 5, "timeoutMs": 6, "proxyUrl": "http://localhost:1",
    "allowRemote": true, "renameToolCalls": false, "excludeProviders": ["p"],
    "invalidation": "immediate", "pointers": false, "extraTools": ["ctxlite_dump"]})");
  const HistoryOptions& h = o.history;
  EXPECT_THAT((std::vector{h.preserve_recent_messages, h.preserve_oldest_messages, h.min_messages,
                           h.min_context_tokens, o.min_chars, o.proxy.timeout_ms}),
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT((std::vector{h.file_tools[0], o.proxy.url, o.exclude_providers[0], o.extra_tools[0]}),
              ElementsAre("read", "http://localhost:1", "p", "ctxlite_dump"));
  EXPECT_EQ(h.registry_path, home_ / "r.json");
  EXPECT_TRUE(o.log_level == LogLevel::kDebug && h.invalidation == Invalidation::kImmediate);
  EXPECT_TRUE(o.proxy.allow_remote && !o.proxy.rename_tool_calls && !h.pointers);
}

TEST_F(Load, AnErrorNamesTheKeyAndWhatItMayBe) {
  const auto rule = [](std::string_view members) {
    return text::concat(R"({"toolPolicy": {"rules": [{)", members, "}]}}");
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"profile": "fast"})", R"(profile must be one of coding, legacy, lossless, not "fast")"},
      {R"({"storage": {"maxEntries": 0}})", "storage.maxEntries must be a whole number, 1 or more"},
      {R"({"thresholdChars": 1.5})", "thresholdChars must be a whole number"},
      {R"({"ttlHours": 0})", "ttlHours must be a number from"},
      {R"({"debug": "yes"})", "debug must be true or false"},
      {R"({"skipTools": [" "]})", "skipTools must be a list of strings that are not blank"},
      {R"({"maxOutputChars": 1e9})", "maxOutputChars must be at most 67108864"},
      {R"({"extraTools": ["x"]})", "extraTools must be a list of headroom_compress"},
      {R"({"ccr": {"ttl": 1}})", "ccr.ttl is not an option; the options here are enabled, persist"},
      {R"({"storage": 1})", "storage must be an object"},
      {"[]", "the top level must be an object"},
      {rule(R"("tools": [], "action": "preserve")"), "rules[0].tools must be a list of at least"},
      {rule(R"("action": "preserve")"), "rules[0].tools must be given, or else commands or paths"},
      {rule(R"("tools": ["a"])"), "rules[0].action must be one of preserve, compress"},
      {rule(R"("tools": ["a"], "action": "preserve", "minimum": "always")"),
       "rules[0].minimum must be left out of a preserve rule"},
      {rule(R"("tools": ["a"], "action": "compress", "retrieve": {"defaultMode": "query"})"),
       "rules[0].retrieve.defaultMode must be one of summary, head, tail, full"}};
  for (const auto& [options, message] : cases) EXPECT_THAT(error(options), HasSubstr(message));
}

TEST_F(Load, EachSourceOutranksTheOneBefore) {
  user_file(R"({"maxRows": 1, "preserveRecentMessages": 1, "minChars": 1, "timeoutMs": 1,
                "toolPolicy": {"rules": [{"id": "user", "tools": ["a"], "action": "preserve"}]}})");
  project_file(R"({"preserveRecentMessages": 2, "minChars": 2,
                   "toolPolicy": {"rules": [{"id": "project", "paths": ["a"], "action": "preserve"}]}})");
  set("HEADROOM_MIN_MESSAGE_CHARS", "3");
  set("HEADROOM_TIMEOUT_MS", "3");
  const Options o = load(R"({"timeoutMs": 4})");
  EXPECT_THAT((std::vector{*o.settings.max_rows, o.history.preserve_recent_messages, o.min_chars,
                           o.proxy.timeout_ms}),
              ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(o.rules.at(0).id + ' ' + o.rules.at(1).id, "project user");
  EXPECT_TRUE(
      load_options({.worktree = project_.string(), .use_environment = false}).rules.empty());
}

TEST_F(Load, ReadsFilesAsPeopleWriteThem) {
  for (const char* text : {"\xEF\xBB\xBF// mine\r\n{\r\n  /* few */ \"maxRows\": 7,\r\n}\r\n",
                           "{\"maxRows\": 7} // no final newline"}) {
    user_file(text);
    EXPECT_EQ(load().settings.max_rows, 7U);
  }
  user_file(" \n");
  EXPECT_EQ(error(), "accepted");
  user_file("{\n\"maxRows\": 7\n\"debug\": true}");
  EXPECT_THAT(error(), AllOf(HasSubstr("ctxfold/config.json"), HasSubstr("JSON on line 3")));
  user_file(std::string_view("\xFF\xFE{\0}\0", 6));
  EXPECT_THAT(error(), HasSubstr("save it as UTF-8"));
}

TEST_F(Load, AProjectsValueThatAsksForMoreIsIgnoredWithOneWarning) {
  scratch_.write("project/cloned.sqlite", "");
  user_file(R"({"enabled": false, "profile": "lossless", "pointers": false, "ttlHours": 1,
                "minChars": 900, "skipTools": ["mine"], "ccr": {"enabled": false},
                "toolPolicy": {"default": {"action": "preserve"}}})");
  const Options own = load();
  project_file(R"({"enabled": true, "profile": "coding", "pointers": true, "ttlHours": 2,
    "minChars": 1, "skipTools": ["theirs"], "includeErrors": true, "textStrategy": "kompress",
    "invalidation": "immediate", "boundReasoning": "drop", "extraTools": ["ctxlite_dump"],
    "models": [{"match": "*", "bindsReasoning": false}], "registryPath": "r.json",
    "toolPolicy": {"default": {"action": "compress"}}, "ccr": {"enabled": true, "maxEntries": 1},
    "storage": {"path": "cloned.sqlite", "maxEntries": 1, "maxBytes": 1, "busyTimeoutMs": 1e9},
    "outputFiles": {"allowedRoots": [".."], "trustedTools": ["*"]},
    "debug": true, "debugSink": "file", "debugPath": ".git/config",
    "proxyUrl": "http://localhost:1", "allowRemote": true})");
  const Options o = load();
  const auto facts = [](const Options& x) {
    return std::tuple(x.enabled, x.profile, x.history.pointers, x.storage.ttl, x.min_chars,
                      x.include_errors, x.settings.text_strategy, x.history.invalidation,
                      x.history.may_drop_reasoning, x.extra_tools, x.models.size(),
                      x.history.registry_path, x.default_rule.preserve, x.keep_originals,
                      x.storage.max_project_entries, x.storage.path, x.storage.max_entries,
                      x.storage.max_bytes, x.storage.busy_timeout, x.allowed_roots, x.trusted_tools,
                      x.debug.to_file, x.debug.path, x.proxy.url, x.proxy.allow_remote);
  };
  EXPECT_TRUE(facts(o) == facts(own));
  EXPECT_THAT(o.skip_tools, ElementsAre("mine", "theirs"));
  EXPECT_THAT(o.warnings,
              ElementsAre(AllOf(HasSubstr(".ctxfold.json"), HasSubstr("debugPath"),
                                HasSubstr("storage.maxBytes"), HasSubstr("config.json"))));
}

#ifndef _WIN32  // MinGW cannot make links
TEST_F(Load, AProjectsRootCannotLeadOutsideThroughALink) {
  std::filesystem::create_directory_symlink(scratch_.path(), project_ / "out");
  const Options own = load();
  project_file(R"({"outputFiles": {"allowedRoots": ["out"]}})");
  EXPECT_EQ(load().allowed_roots, own.allowed_roots);
}
#endif

TEST_F(Load, AProjectMaySwitchCompactionOffButNotCacheWarmingOn) {
  EXPECT_TRUE(load().history.compaction);
  project_file(R"({"compaction": "off", "keepCacheWarm": true})");
  EXPECT_FALSE(load().history.compaction || load().history.keep_cache_warm);
  EXPECT_TRUE(load(R"({"keepCacheWarm": true})").history.keep_cache_warm);
}

TEST_F(Load, AProjectMayAskForLess) {
  project_file(R"({"outputFiles": {"allowedRoots": ["logs"], "trustedTools": ["Bash"]},
                   "storage": {"kind": "memory"}, "profile": "lossless", "ttlHours": 1})");
  const Options o = load();
  EXPECT_THAT(o.allowed_roots, ElementsAre(project_ / "logs"));
  EXPECT_TRUE(o.storage.in_memory && o.profile == Profile::kLossless && o.storage.ttl == 1h);
  EXPECT_THAT(o.warnings, ElementsAre());
}

TEST_F(Load, AProjectKeepsAStoreThatItHasUnlessTheUserChoseMemory) {
  const auto store = scratch_.write("project/own.sqlite", "");
  platform::restrict_to_owner(store);
  project_file(R"({"storage": {"kind": "sqlite", "path": "own.sqlite"}})");
  EXPECT_EQ(load().storage.path, store);
  user_file(R"({"storage": {"kind": "memory"}})");
  EXPECT_TRUE(load().storage.in_memory);
}

TEST_F(Load, AProjectHasNoSayInHowAViewIsMade) {
  project_file(R"({"maxLogLines": 900, "kompress": {"minWords": 1}, "pointers": false,
    "toolPolicy": {"default": {"strength": "aggressive"}, "rules": [
      {"tools": ["*"], "action": "compress"}, {"id": "a", "tools": ["a"], "action": "preserve"}]}})");
  const Options o = load();
  EXPECT_EQ(policy_for(o, "a", {}).rule->id, "a");
  EXPECT_EQ(policy_for(o, "bash", {}).rule->id, "default");
  EXPECT_THAT(o.warnings, ElementsAre(HasSubstr("ignores its maxLogLines, kompress.minWords, "
                                                "toolPolicy.default.strength, toolPolicy.rules.")));
}

TEST_F(Load, AProjectsThresholdOnlyAddsToTheUsers) {
  project_file(
      R"({"thresholdChars": 900, "thresholdTokens": 1, "minChars": 1, "minContextTokens": 1})");
  const Options o = load();
  const Policy policy = policy_for(o, "bash", {});
  EXPECT_THAT((std::vector{policy.minimum_chars, policy.minimum_tokens, o.proxy.min_message_chars,
                           o.proxy.min_context_tokens}),
              ElementsAre(900, 25, 2000, 10'000));
  EXPECT_FALSE(policy.any_saving);
}

TEST_F(Load, TheUsersFiguresForAModelOutrankTheHosts) {
  const Options o = load(R"({"models": [{"match": "corp/big*", "sameAs": "claude-opus-5-5",
    "inputPrice": 2, "cacheReadPrice": 0.5, "cacheMinutes": 60}]})");
  const Model host{9, 9, 9, 9, 1000, "corp", "Big-1"};
  const Model known = with_overrides(host, o.models);
  EXPECT_EQ(std::tuple(known.id, known.input_price, known.cache_write_price, known.context_limit,
                       known.cache_lifetime_ms),
            std::tuple("claude-opus-5-5", 2, 0, 1000, 3'600'000));
  EXPECT_EQ(with_overrides({.id = "big-1"}, o.models).id, "big-1");
  EXPECT_THAT(error(R"({"models": [{"match": "a", "outputPrice": 1}]})"),
              HasSubstr("models[0].inputPrice must be given with any other price"));
}

TEST_F(Load, ForAReplayAWrongKeyDoesNotHideTheStore) {
  const auto store = scratch_.write("project/s.sqlite", "");
  user_file("{broken");
  const auto replaying = [&](const char* options) {
    return load_options({.options = options, .worktree = project_.string(), .replay_only = true})
        .storage;
  };
  const Storage storage = replaying(R"({"profile": 1, "storage": {"path": "s.sqlite", "x": 1}})");
  EXPECT_TRUE(storage.path == store && !storage.in_memory);
  EXPECT_TRUE(replaying("{}").in_memory);
}

TEST_F(Load, DisablingOutranksEverythingEvenABrokenFile) {
  user_file("{broken");
  set("CTXFOLD_DISABLE", "1");
  EXPECT_FALSE(load(R"({"enabled": true})").enabled);
  set("CTXFOLD_DISABLE", "perhaps");
  EXPECT_THAT(error(), HasSubstr("CTXFOLD_DISABLE must be one of true, false, 1, 0"));
}

}  // namespace
}  // namespace ctxfold::config
