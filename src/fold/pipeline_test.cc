#include <gmock/gmock.h>

#include "fold/pipeline.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using testing::kHash;

// A strategy that does as its test says.
struct Script {
  size_t lossless_repeats = 0;  // lines that the lossless draft calls repeats; 0: no such draft
  size_t gap = 0;               // lines that the lossy draft leaves out; 0: no such draft
  size_t routine = 0;           // of the first lines
  bool round_trips = true, well_formed = true, is_data = true, throws = false, stops_short = false;
  int runs = 0;
};
Script script;

class Scripted final : public Content {
 public:
  explicit Scripted(const Document& document) : size_(document.size()) {}

  std::optional<Draft> lossless() override {
    if (script.lossless_repeats == 0) return std::nullopt;
    Draft draft;
    draft.keep(1);
    draft.recode(
        1 + script.lossless_repeats,
        text::concat("[the same line ", text::counted(script.lossless_repeats, "more time"), "]"));
    draft.keep(size_);
    return draft;
  }
  std::optional<Draft> lossy() override {
    ++script.runs;
    if (script.throws) throw std::logic_error("scripted");
    if (script.gap == 0) return std::nullopt;
    Draft draft;
    draft.keep(1);
    draft.gap(1 + script.gap);
    if (!script.stops_short) draft.keep(size_);
    draft.routine.assign(script.routine, true);
    return draft;
  }
  bool round_trips(std::string_view /*view*/) override { return script.round_trips; }
  bool well_formed(std::string_view /*view*/) override { return script.well_formed; }
  bool is_data() const override { return script.is_data; }
  bool is_noise() const override { return true; }

 private:
  size_t size_;
};

template <char First>
std::unique_ptr<Content> recognise(const Document& document, const Request& /*request*/) {
  return document[0].starts_with(First) ? std::make_unique<Scripted>(document) : nullptr;
}

constexpr std::array kScripted{Strategy{"a", recognise<'a'>}, Strategy{"b", recognise<'b'>}};

std::string repeated(const char* line, size_t count = 300) {
  return testing::lines(count, [&](size_t) { return line; });
}

// "lossy", "lossless" or the reason for neither.
std::string verdict(const Script& given, const Gate& gate = {},
                    const std::string& text = repeated("a line of some words")) {
  script = given;
  const Outcome outcome = Pipeline(kScripted).fold(text, {}, gate);
  return outcome.folded() ? outcome.lossy ? "lossy" : "lossless" : std::string(outcome.reason);
}

TEST(Gate, LetsOnlyRoutineLinesGoOfThoseThatTheHostWouldShow) {
  const std::string text =
      testing::lines(900, [](size_t i) { return "a line about " + testing::word(i); });
  const auto reason = [&](size_t routine, const std::optional<std::string>& host_text) {
    script = {.gap = 800, .routine = routine};
    Request request{.purpose = calls::Purpose::kRun};
    request.host_text = host_text;
    return Pipeline(kScripted).fold(text, request).reason;
  };
  const auto part = [&](size_t begin, size_t end) {
    return std::string(text::Lines(text).slice({begin, end}));
  };
  EXPECT_EQ(reason(801, {}), "folded");
  EXPECT_EQ(reason(800, {}), "unsafe_view");
  EXPECT_EQ(reason(0, "[the start was cut]\n\n" + part(801, 900)), "folded");
  EXPECT_EQ(reason(0, "[the start was cut]\n\n" + part(800, 900)), "unsafe_view");
  EXPECT_EQ(reason(50, part(0, 50) + "...\n" + part(850, 900)), "folded");
  EXPECT_EQ(reason(50, part(0, 50) + "...\n" + part(400, 450)), "unsafe_view");
  EXPECT_EQ(reason(50, std::string(2'000, '?')), "unsafe_view");
}

TEST(Gate, KnowsExactlyWhichValuesOfOneLineOfJsonTheHostWouldShow) {
  // Short values gain more line breaks to the byte than the long ones after them.
  std::string shown = "[";
  for (size_t i = 0; i < 500; ++i) text::append(shown, i, ',');
  std::string json = shown;
  for (size_t i = 0; i < 100; ++i) text::append(json, '"', std::string(90, 'x'), "\",");
  json += "0]";
  const auto reason = [&](size_t routine) {
    static constexpr std::array kJson{Strategy{"json", recognise<'['>}};
    script = {.gap = 590, .routine = routine};
    return Pipeline(kJson).fold(json, {.purpose = calls::Purpose::kRun, .host_text = shown}).reason;
  };
  EXPECT_EQ(reason(501), "folded");
  EXPECT_EQ(reason(500), "unsafe_view");
}

TEST(Gate, RefusesAViewThatLosesItsEndOrStructure) {
  EXPECT_EQ(verdict({.gap = 250, .stops_short = true}), "unsafe_view");
  EXPECT_EQ(verdict({.gap = 250, .well_formed = false}), "unsafe_view");
  EXPECT_EQ(verdict({.lossless_repeats = 250, .round_trips = false}), "unsafe_view");
}

TEST(Gate, KeepsTheLosslessViewAsItsFloor) {
  EXPECT_EQ(verdict({.lossless_repeats = 50, .gap = 250}), "lossy");
  EXPECT_EQ(verdict({.lossless_repeats = 240, .gap = 250}), "lossless");
  EXPECT_EQ(verdict({.lossless_repeats = 50, .gap = 250, .well_formed = false}), "lossless");
  EXPECT_EQ(verdict({.lossless_repeats = 50, .gap = 250}, {.allow_lossy = false}), "lossless");
  EXPECT_EQ(verdict({.lossless_repeats = 250}, {.allow_lossless = false}), "small_saving");
}

TEST(Gate, WantsASavingOverWhatTheHostWouldSend) {
  EXPECT_EQ(verdict({.gap = 20}), "small_saving");
  EXPECT_EQ(verdict({.gap = 20}, {.any_saving = true}), "lossy");
  EXPECT_EQ(verdict({.gap = 2}, {.any_saving = true}), "small_saving");
  EXPECT_EQ(verdict({.gap = 250}, {.host_tokens = 400}), "lossy");
  EXPECT_EQ(verdict({.gap = 250}, {.host_tokens = 250}), "small_saving");
}

TEST(Gate, RefusesAViewWhoseMarkerTheHostWouldCutOff) {
  EXPECT_EQ(verdict({.gap = 250}, {.max_view_bytes = 1000}), "small_saving");
  EXPECT_EQ(verdict({.gap = 3000}, {}, repeated("a b", 4500)), "lossy");
  EXPECT_EQ(verdict({.gap = 2000}, {}, repeated("a b", 4500)), "small_saving");
}

TEST(Gate, FoldsAFileOnlyIfItIsData) {
  EXPECT_EQ(verdict({.gap = 250}, {.data_only = true}), "lossy");
  EXPECT_EQ(verdict({.gap = 250, .is_data = false}, {.data_only = true}), "exact_read");
  EXPECT_EQ(verdict({.gap = 250}, {}, repeated("neither")), "unknown_content");
}

TEST(Pipeline, PutsTheHostsInstructionsAfterTheMarker) {
  const std::string reminder = "<system-reminder>\r\n\x1b[1mUse tabs.\n</system-reminder>\n";
  script = {.gap = 299};
  const Outcome outcome = Pipeline(kScripted).fold(repeated("a line") + reminder, {});
  const std::string view = outcome.view(kHash);
  EXPECT_THAT(view, EndsWith(text::concat(kHash, "]\n\n", reminder)));
  EXPECT_EQ(find_marker(view)->hash, kHash);
}

TEST(Breaker, RestsOneStrategyForAMinuteAfterThreeFailuresInARow) {
  Pipeline pipeline(kScripted);
  const auto fold = [&](const char* line, bool throws, std::chrono::seconds time) {
    script.throws = throws;
    return pipeline.fold(repeated(line), {}, {}, Pipeline::Time(time)).reason;
  };
  script = {.gap = 299};
  for (const bool throws : {true, true, false, true, true, true})
    EXPECT_EQ(fold("a line", throws, 0s), throws ? "strategy_error" : "folded");
  EXPECT_EQ(fold("a line", false, 59s), "circuit_open");
  EXPECT_EQ(script.runs, 6);
  EXPECT_EQ(fold("b line", false, 59s), "folded");
  EXPECT_EQ(fold("a line", true, 60s), "strategy_error");
  EXPECT_EQ(fold("a line", false, 119s), "circuit_open");
  EXPECT_EQ(fold("a line", false, 120s), "folded");
}

TEST(Marker, IsFoundAsOneOfTheLastLines) {
  for (const MarkerStyle style : {MarkerStyle::kFull, MarkerStyle::kCompact}) {
    const std::string marker = write_marker("log of 9 lines", kHash, style);
    for (const std::string& view : {marker, "text\r\n" + marker + "\r\n", "text\n// " + marker,
                                    "text\n" + marker + "\n\nexit status 1\n</output>"}) {
      EXPECT_EQ(find_marker(view).value_or(Marker{}).hash, kHash) << view;
    }
  }
}

TEST(Marker, OfAHeadroomPluginHasNoHashOfOurs) {
  for (const std::string& marker :
       {text::concat("[Retrieve more: hash=", kHash, ']'),
        std::string(R"([headroom: log 9→3 chars; headroom_retrieve(id="hr:0123456789abcdef")])")}) {
    EXPECT_EQ(find_marker("text\n" + marker).value_or(Marker{"none"}).hash, "");
  }
}

TEST(Marker, IsNotAMentionOfOne) {
  const std::string marker = write_marker("log", kHash, MarkerStyle::kFull);
  for (const std::string& text : {"expect(\"" + marker + "\")", "12: " + marker, '+' + marker,
                                  marker + "\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13",
                                  std::string("[ctxfold hash=${hash}]")}) {
    EXPECT_FALSE(find_marker(text)) << text;
  }
}

}  // namespace
}  // namespace ctxfold::fold
