#include <gmock/gmock.h>

#ifndef _WIN32
#include <sys/stat.h>
#endif

#include "ctxfold/ctxfold.h"
#include "testing/samples.h"
#include "testing/scratch.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::engine {
namespace {

namespace fs = std::filesystem;
using ::testing::EndsWith;
using ::testing::StartsWith;

class Folding : public ::testing::Test {
 protected:
  std::string reason(ToolOutput output, const std::string& options = "") {
    if (output.tool.empty()) output.tool = "bash";
    if (output.text.empty()) output.text = log_;
    const Folded folded = Engine(scratch_.setup(options, R"("kind": "memory")")).fold(output);
    EXPECT_EQ(folded.view.has_value(), folded.reason == "folded");
    return folded.reason;
  }
  std::string after(std::string_view command, std::string_view text) {
    return reason({.arguments = text::concat(R"({"command": ")", command, "\"}"), .text = text});
  }

  testing::Scratch scratch_;
  const std::string log_ = testing::sample_log(30'000, 1);
};

TEST_F(Folding, SaysWhyAnOutputIsLeftAlone) {
  EXPECT_EQ(reason({}), "folded");
  EXPECT_EQ(reason({}, R"("enabled": false)"), "disabled");
  EXPECT_EQ(reason({}, R"("ccr": {"enabled": false})"), "disabled");
  EXPECT_EQ(reason({}, R"("toolPolicy": {"default": {"action": "preserve"}})"), "preserved");
  EXPECT_EQ(reason({.is_error = true}), "tool_error");
  EXPECT_EQ(reason({.is_error = true}, R"("includeErrors": true)"), "folded");
  EXPECT_EQ(reason({.text = "ok\n"}), "too_small");
  EXPECT_EQ(reason({}, R"("minChars": 40000)"), "too_small");
  EXPECT_EQ(reason({}, R"("thresholdChars": 40000, "thresholdTokens": 40000)"), "too_small");
  EXPECT_EQ(reason({}, R"("thresholdChars": 40000, "thresholdTokens": 100)"), "folded");
  EXPECT_EQ(reason({}, R"("maxOutputChars": 20000)"), "too_large");
  EXPECT_THROW(reason({.strength = "brutal"}), Error);
}

TEST_F(Folding, LeavesExactToolsAndRetrievalsAlone) {
  for (const char* tool : {"Read", "edit", "write", "patch", "skill", "x_headroom_retrieve"})
    EXPECT_EQ(reason({.tool = tool}), "preserved") << tool;
  EXPECT_EQ(after("npx ctxfold retrieve 0123456789abcdef01234567", log_), "preserved");
}

TEST_F(Folding, LeavesAHeadroomViewAloneButNotTextThatLooksLikeItsOwn) {
  const std::string marker = "[ctxfold hash=0123456789abcdef01234567]";
  EXPECT_EQ(reason({.text = log_ + marker}), "folded");
  EXPECT_EQ(reason({.text = log_ +
                            "[30 items compressed. Retrieve more: hash=0123456789abcdef01234567]"}),
            "already_folded");
  EXPECT_EQ(reason({.text = log_ + "assert '" + marker + "' in view"}), "folded");
}

TEST_F(Folding, SourceAndProseThatTheShellReadsArriveExact) {
  for (const std::string& text :
       {testing::sample_python(30'000, 1), testing::sample_prose(30'000, 1)}) {
    ASSERT_EQ(reason({.text = text}), "folded");
    EXPECT_EQ(after("./generate", text), "answer");
    for (const char* command : {"cat a.py", "cat NOTES", "git show HEAD:a.txt",
                                "make; sudo sed -n 1,900p a | nl", "ls | xargs tail -n 900"}) {
      EXPECT_EQ(after(command, text), "exact_read") << command;
    }
  }
}

TEST_F(Folding, AnAnswerLosesLinesOnlyIfTheUserAsks) {
  const ToolOutput found{.arguments = R"({"command": "grep served a.txt"})"};
  EXPECT_EQ(reason(found), "answer");
  for (const char* options :
       {R"("profile": "legacy")", R"("maxLogLines": 9)",
        R"("toolPolicy": {"default": {"action": "compress", "strength": "aggressive"}})",
        R"("toolPolicy": {"rules": [{"id": "a", "tools": ["bash"], "action": "compress"}]})"})
    EXPECT_EQ(reason(found, options), "folded") << options;
}

TEST_F(Folding, DataThatTheShellReadsIsFoldedUnlessSourceMayBeAmongIt) {
  for (const char* command : {"cat build.log", "tail -n 900 output", "make; cat *.log"})
    EXPECT_EQ(after(command, log_), "folded") << command;
  for (const char* command : {"cat a.py", "cat a.log notes", "cat src/*", "cat AGENTS.md"})
    EXPECT_EQ(after(command, log_), "exact_read") << command;
  EXPECT_EQ(after("cat package-lock.json", testing::sample_json(30'000, 1)), "folded");
}

TEST_F(Folding, AShortFailureArrivesExactAndALongOneFolded) {
  std::string brief;
  for (int i = 0; brief.size() < 6000; ++i) brief += "INFO served " + std::to_string(i) + '\n';
  EXPECT_EQ(reason({.text = brief, .exit_code = 0}), "folded");
  EXPECT_EQ(reason({.text = brief, .exit_code = 2}), "short_error");
  EXPECT_EQ(reason({.text = brief + "=== 1 failed, 9 passed in 0.31s ===\n"}), "short_error");
  EXPECT_EQ(reason({.exit_code = 2}), "folded");
}

TEST_F(Folding, ARuleSetsTheDefaultsOfRetrieval) {
  Engine engine(scratch_.setup(R"("toolPolicy": {"rules": [{"id": "mine", "tools": ["read"],
      "action": "compress", "retrieve": {"defaultMode": "head", "maxChars": 900}}]})"));
  const Folded folded = engine.fold({.tool = "read", .text = log_});
  EXPECT_EQ(folded.rule, "mine");
  const std::string reply = engine.retrieve({.hash = folded.hash}).text;
  EXPECT_THAT(reply, StartsWith("[lines 1-"));
  EXPECT_LE(reply.size(), 900U);
}

class SavedFile : public Folding {
 protected:
  Folded fold(Engine& engine, const fs::path& file, const std::string& tool = "Bash") const {
    return engine.fold({.tool = tool, .text = shown_, .saved_file = file.string()});
  }

  testing::Scratch outside_;
  const std::string whole_ = testing::sample_log(200'000, 2);
  std::string shown_ = whole_.substr(whole_.size() - 40'000);
};

TEST_F(SavedFile, IsFoldedInPlaceOfTheHostsCutAndCountedFromThat) {
  ctxfold::Setup setup = scratch_.setup();
#ifdef _WIN32
  setup.spill_folders = {outside_.path().string()};
#else
  fs::create_directory_symlink(outside_.path(), scratch_.path() / "spill");
  setup.spill_folders = {scratch_.path() / "spill"};
#endif
  Engine engine(setup);
  scratch_.write("a/whole", whole_);
  for (const fs::path& file : {fs::path("a/whole"), outside_.write("whole", whole_)}) {
    const Folded folded = fold(engine, file);
    EXPECT_EQ(folded.tokens_before, text::estimate_tokens(shown_));
    EXPECT_TRUE(engine.retrieve({.hash = folded.hash, .mode = "full", .paged = false}).text ==
                whole_);
  }
}

TEST_F(SavedFile, DoesNotCostTheInstructionsThatFollowTheCut) {
  const std::string reminder = "<system-reminder>Use tabs.</system-reminder>";
  shown_ += reminder;
  Engine engine(scratch_.setup());
  EXPECT_THAT(fold(engine, scratch_.write("whole", whole_)).view.value_or(""), EndsWith(reminder));
}

// These need links and named pipes, which MinGW cannot make.
#ifndef _WIN32
TEST_F(SavedFile, MustBeARegularFileInsideARootFromATrustedTool) {
  const fs::path secret = outside_.write("secret", whole_);
  fs::create_symlink(secret, scratch_.path() / "link");
  fs::create_directory_symlink(outside_.path(), scratch_.path() / "door");
  ASSERT_EQ(mkfifo((scratch_.path() / "pipe").c_str(), S_IRWXU), 0);
  Engine engine(scratch_.setup());
  for (const fs::path& file :
       std::vector<fs::path>{secret, secret.lexically_relative(scratch_.path()), "link",
                             "door/secret", "pipe", ".", "missing"}) {
    EXPECT_EQ(fold(engine, file).reason, "source_denied") << file;
  }
  EXPECT_EQ(fold(engine, scratch_.write("whole", whole_), "webfetch").reason, "source_denied");
  Engine capped(scratch_.setup(R"("maxOutputChars": 100000)"));
  EXPECT_EQ(fold(capped, "whole").reason, "too_large");
}

TEST_F(SavedFile, ARootCannotBeSwappedForALink) {
  Engine engine(scratch_.setup(R"("outputFiles": {"allowedRoots": ["logs"]})"));
  ASSERT_EQ(fold(engine, scratch_.write("logs/whole", whole_)).reason, "folded");
  EXPECT_EQ(fold(engine, scratch_.write("logs-2/whole", whole_)).reason, "source_denied");
  fs::remove_all(scratch_.path() / "logs");
  fs::create_directory_symlink(outside_.write("whole", whole_).parent_path(),
                               scratch_.path() / "logs");
  EXPECT_EQ(fold(engine, "logs/whole").reason, "source_denied");
}
#endif

}  // namespace
}  // namespace ctxfold::engine
