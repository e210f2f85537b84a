#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>

#include "fold/marker.h"
#include "testing/agent.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

class EngineGuards : public ::testing::Test {
 protected:
  EngineGuards() {
    agent_.files["a.py"] = testing::source_lines(40, 1);
    agent_.step({agent_.read("a.py")});
    view_ = agent_.sent()[0];
  }

  testing::Agent agent_;
  std::string view_;
};

TEST_F(EngineGuards, OnlyAModelIsToldThatARetrievedReadIsOutOfDate) {
  const auto ask = [&](const char* more) {
    return agent_.engine->call_tool("headroom_retrieve",
                                    text::concat(R"({"hash": ")", fold::find_marker(view_)->hash,
                                                 R"(", "mode": "full")", more, '}'),
                                    "main");
  };
  const std::string original = agent_.results()[0]->text;
  EXPECT_EQ(ask(""), original);
  agent_.step({agent_.edit("a.py", 3, "x = 1")});
  EXPECT_THAT(ask(""), ::testing::AllOf(::testing::StartsWith("[Out of date: a.py"),
                                        ::testing::EndsWith(original)));
  EXPECT_LE(text::count_characters(ask(R"(, "maxChars": 300)")), 300U);
  EXPECT_EQ(agent_.retrieve(view_), original);
}

TEST_F(EngineGuards, AMarkerMayBeWrittenOnlyToAFileThatHoldsIt) {
  const std::string marker = view_.substr(fold::find_marker(view_)->offset);
  const auto check = [&](const char* conversation) {
    return agent_.engine->check_call(
        conversation, "write",
        serialize(boost::json::object{{"filePath", "b.py"}, {"content", "x = 1\n" + marker}}));
  };
  EXPECT_THAT(check("main").value_or(""), ::testing::HasSubstr("Nothing was written"));
  EXPECT_EQ(check("other"), std::nullopt);
  agent_.scratch.write("b.py", marker);
  EXPECT_EQ(check("main"), std::nullopt);
}

}  // namespace
}  // namespace ctxfold::engine
