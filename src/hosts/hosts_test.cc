#include <gmock/gmock.h>

#include "ctxfold/ctxfold.h"
#include "formats/codecs.h"
#include "hosts/host.h"
#include "testing/samples.h"
#include "testing/scratch.h"
#include "text/json.h"
#include "text/strings.h"

namespace ctxfold::hosts {
namespace {

using ::testing::EndsWith;

TEST(Hosts, KeepTheirOwnPartOfALongResult) {
  const std::string lines = text::concat(std::string(2'000, '\n'), "end");
  EXPECT_EQ(find_host("opencode-v2").cut.shown(lines), std::string(1'999, '\n'));
  EXPECT_EQ(find_host("dsh").cut.shown(lines), lines);
  const std::string wide = text::concat(std::string(60'000, 'x'), "end");
  EXPECT_EQ(find_host("opencode-v1").cut.shown(wide), std::string(51'200, 'x'));
  EXPECT_THAT(find_host("dsh").cut.shown(wide), EndsWith("xend"));
  EXPECT_EQ(find_host("pi").cut.shown(wide), wide);
}

TEST(Hosts, TellAFailedCommandFromAFailedTool) {
  const auto ending = [](std::string_view host, std::string text, bool is_error) {
    Part part{.text = std::move(text), .tool = "bash", .is_error = is_error};
    find_host(host).read_exit_code(part);
    return text::concat(part.exit_code.value_or(-1), part.is_error ? " error" : "");
  };
  EXPECT_EQ(ending("claude-code", "Exit code 3\nno", true), "3");
  EXPECT_EQ(ending("claude-code", "Exit code 3\nno", false), "-1");
  EXPECT_EQ(ending("pi", "no\n\nCommand exited with code 2", true), "2");
  EXPECT_EQ(ending("pi", "no\n\nCommand aborted", true), "-1 error");
  EXPECT_EQ(ending("dsh", "no\n[exit code: 4]", false), "4");
  EXPECT_EQ(ending("dsh", "yes", false), "0");
  EXPECT_EQ(ending("dsh", "so far\n[still running after 5s]", false), "-1");
}

TEST(Hosts, AgreeOnWhatIsSigned) {
  for (const char* sealed :
       {R"({"anthropic": {"signature": "x"}})", R"({"type": "redacted_thinking"})",
        R"({"redacted": true})", R"({"openai": {"reasoningEncryptedContent": "x"}})",
        R"([{"type": "reasoning.encrypted", "data": "x"}])",
        R"({"thinkingSignature": "{\"encrypted_content\": \"x\"}"})"})
    EXPECT_TRUE(formats::holds_seal(text::parse_or_null(sealed))) << sealed;
  for (const char* plain :
       {R"({"signature": ""})", R"({"text": "the signature"})", R"({"redacted": false})",
        R"({"openai": {"itemId": "rs_1", "reasoningEncryptedContent": null}})",
        R"({"thinkingSignature": "reasoning_content"})",
        R"({"thinkingSignature": "[{\"type\": \"reasoning.text\", \"text\": \"hm\"}]"})"})
    EXPECT_FALSE(formats::holds_seal(text::parse_or_null(plain))) << plain;
}

class FinalBytes : public ::testing::Test {
 protected:
  // What follows the marker. The view must be the engine's own, and the whole output retrievable.
  std::string after_marker(const char* host, const std::string& text, std::string_view whole = {}) {
    ctxfold::Setup setup = scratch_.setup();
    setup.host = host;
    Engine engine(setup);
    const Folded folded = engine.fold({.tool = "bash", .text = text, .whole = whole});
    if (!folded.view) return folded.reason;
    EXPECT_EQ(engine.fold({.tool = "bash", .text = *folded.view}).reason, "already_folded");
    EXPECT_TRUE(engine.retrieve({.hash = folded.hash, .mode = "full", .paged = false}).text ==
                (whole.empty() ? text : whole));
    return folded.view->substr(folded.view->rfind(folded.hash) + folded.hash.size() + 1);
  }

  testing::Scratch scratch_;
  const std::string log_ = testing::sample_log(30'000, 1);
};

TEST_F(FinalBytes, FollowTheMarker) {
  const std::string timeout = "\n\n<shell_metadata>\nterminated\nafter 5 ms\n</shell_metadata>";
  EXPECT_EQ(after_marker("opencode-v1", log_ + timeout), timeout);
  EXPECT_EQ(after_marker("pi", log_ + "\n\nCommand aborted"), "\n\nCommand aborted");
  EXPECT_EQ(after_marker("dsh", log_ + "\n\nCommand aborted"), "");
}

TEST_F(FinalBytes, StayInAnyWordingWhileTheNoteOfACutGoes) {
  const std::string said = "\nSomething new, in\ntwo lines";
  const std::string head = log_.substr(0, 2'000);
  const std::string tail = log_.substr(log_.size() - 20'000);
  for (const std::string& shown :
       {"<persisted-output>\n" + head + "\n...\n</persisted-output>",
        text::concat("...output truncated...\n\n", text::trim_right(tail)),
        tail + "\n\n[Showing lines 90-300 of 300]", std::string(text::trim_right(log_))})
    EXPECT_EQ(after_marker("claude-code", shown + said, log_), said) << shown.substr(0, 30);
}

}  // namespace
}  // namespace ctxfold::hosts
