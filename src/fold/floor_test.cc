// Over generated runs and hosts' cuts, a view is never worse than the host alone and its notes are
// true. The generator knows which lines matter, and the reader shares no code with the strategies.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <regex>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "testing/views.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::fold {
namespace {

using testing::word;
using text::concat;

struct OutputLine {
  std::string text;
  bool matters = true;
  bool reports = false;  // in words that tell of an error
  bool warns = false;
};
using OutputLines = std::vector<OutputLine>;

class RunWriter {
 public:
  explicit RunWriter(uint64_t seed) : random_(seed) {}

  OutputLines write(bool fails) && {
    for (size_t parts = 3 + below(8); parts > 0; --parts) {
      const size_t kind = below(fails ? 10 : 8);
      const size_t form = below(3);
      const size_t count = kind < 3 ? 30 + below(500) : 1 + below(60);
      for (size_t i = 0; i < count; ++i)
        kind < 3 ? add_routine(kind, form) : kind < 8 ? add_value(kind) : add_failure(form);
    }
    lines_.push_back({fails ? "3 failed, 80 passed" : "83 passed", true, fails});
    return std::move(lines_);
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }
  size_t figure() { return 10'000 + below(90'000); }
  std::string name() { return word(++names_); }
  template <typename... Parts>
  void add(const Parts&... parts) {
    lines_.push_back({concat(parts...)});
  }

  void add_routine(size_t kind, size_t form) {
    if (kind == 0) add("   Compiling ", name(), " v1.", below(9), ".0");
    if (kind == 1) add("src/", name(), ".c:", 1 + below(90), ":3: warning: unused variable");
    if (kind == 2 && form == 0) add("test ", name(), " ... ok");
    if (kind == 2 && form > 0) add("--- PASS: Test", name(), " (0.00s)");
    lines_.back().matters = false;
    lines_.back().warns = kind == 1;
  }

  void add_value(size_t kind) {
    if (kind == 3) add("    quote_test.go:48: parcel ", ++names_, " costs ", figure(), " cents");
    if (kind == 4) add("ok  \tshop/", name(), "\t0.1s\tcoverage: ", below(99), ".5% of statements");
    if (kind == 5) add("the total of order ", ++names_, " is ", figure());
    if (kind == 6) add("  # queue.", name(), below(20) == 0 ? " will be destroyed" : " is renamed");
    if (kind == 7) add(name(), ' ', name(), below(20) == 0 ? std::string(2'000, 'x') : "");
  }

  void add_failure(size_t form) {
    const size_t first = lines_.size();
    if (form == 0) {
      add("src/", name(), ".ts(3,1): error TS2304: Cannot find name '", name(), "'.");
    } else if (form == 1) {
      add("--- FAIL: Test", name(), " (0.00s)");
      add("    sum_test.go:", 1 + below(900), ": got ", figure(), ", want ", ++names_);
    } else {
      add("  ● ", name(), " failed");
      add("    Expected: ", ++names_);
      add("    Received: ", below(2));
      add("      at Object.<anonymous> (", name(), ".test.js:4:13)");
    }
    lines_[first].reports = true;
  }

  std::mt19937_64 random_;
  size_t names_ = 0;
  OutputLines lines_;
};

// The lines that each kind of host keeps: all, a start, an end, both, or a start and a middle.
std::vector<bool> some_cut(size_t size, uint64_t seed) {
  std::vector<bool> kept(size);
  for (size_t i = 0; i < size; ++i) {
    const size_t fifth = 5 * i / size;
    kept[i] =
        std::vector<bool>{true, fifth < 3, fifth > 1, fifth % 4 == 0, fifth % 3 == 0}[seed % 5];
  }
  return kept;
}

struct Trial {
  OutputLines lines;
  std::vector<bool> host_shows;
  std::string view;  // empty where the host's own text is sent
};

Trial try_run(uint64_t seed) {
  const bool fails = seed % 2 == 0;
  Trial trial{RunWriter(seed).write(fails)};
  trial.host_shows = some_cut(trial.lines.size(), seed);
  std::string output;
  std::string cut;
  for (size_t i = 0; i < trial.lines.size(); ++i) {
    output += trial.lines[i].text + '\n';
    if (trial.host_shows[i]) cut += trial.lines[i].text + '\n';
    if (!trial.host_shows[i] && !cut.ends_with("(cut)\n")) cut += "(cut)\n";
  }
  Request request{.failed = fails,
                  .purpose = seed % 3 == 0 ? calls::Purpose::kUnknownCommand : calls::Purpose::kRun,
                  .host_cut = {}};
  Gate gate{.allow_lossless = false};
  if (cut != output) {
    request.host_text = cut;
    gate.host_tokens = text::estimate_tokens(cut);
  }
  const Outcome outcome = testing::fold_text(output, request, gate);
  if (outcome.folded()) trial.view = outcome.view(testing::kHash);
  return trial;
}

struct Gap {
  size_t begin, end;
  std::string note;
};

// Each place that a note lists has the message of the line before the note.
void check_repeats(const Trial& trial, const std::string& shown, const std::string& note) {
  static const std::regex place(R"(src/\w+\.c:\d+:3)");
  const std::string message = shown.substr(shown.find(": "));
  const auto count_ending_in = [&](const std::string& end) {
    return static_cast<size_t>(std::ranges::count_if(
        trial.lines, [&](const OutputLine& line) { return line.text.ends_with(end); }));
  };
  EXPECT_LT(std::stoul(note.substr(1)), count_ending_in(message));
  for (std::sregex_iterator at(note.begin(), note.end(), place), end; at != end; ++at)
    EXPECT_EQ(count_ending_in(at->str() + message), 1U);
}

// Reads a view from its top, and expects each line that is no gap to be the next of the output.
std::vector<Gap> read_gaps(const Trial& trial) {
  static const std::regex form(R"(\[… lines? (\d+)(?:-(\d+))?(?:: (.*))?\]$)");
  std::vector<Gap> gaps;
  std::istringstream view(trial.view);
  size_t next = 0;
  for (std::string line; std::getline(view, line) && !line.starts_with("[ctxfold");) {
    std::smatch gap;
    if (line.starts_with('[') && line.find(" more with the same message") != std::string::npos) {
      check_repeats(trial, trial.lines.at(next - 1).text, line);
      continue;
    }
    if (line.find("[… ") == std::string::npos || !std::regex_search(line, gap, form)) {
      EXPECT_EQ(line, trial.lines.at(next++).text);
      continue;
    }
    EXPECT_EQ(std::stoul(gap[1]), next + 1);
    gaps.push_back({next, std::stoul(gap[gap[2].matched ? 2 : 1]), gap[3]});
    next = gaps.back().end;
  }
  EXPECT_EQ(next, trial.view.empty() ? 0 : trial.lines.size());
  return gaps;
}

constexpr uint64_t kTrials = 120;

TEST(TheFloor, NoLineThatMattersAndThatTheHostWouldShowIsHidden) {
  size_t views = 0;
  for (uint64_t seed = 0; seed < kTrials; ++seed) {
    const Trial trial = try_run(seed);
    views += trial.view.empty() ? 0 : 1;
    for (const Gap& gap : read_gaps(trial)) {
      for (size_t i = gap.begin; i < gap.end; ++i)
        ASSERT_FALSE(trial.host_shows[i] && trial.lines[i].matters) << seed << trial.lines[i].text;
    }
  }
  EXPECT_GT(views, kTrials / 2);
}

TEST(TheFloor, AGapSaysOnlyWhatIsTrueOfItsLines) {
  static const std::regex claim(
      R"re((\d+) (?:(with error words|with warnings|repeated message)|like "([^…"]*)))re");
  size_t claims = 0;
  for (uint64_t seed = 0; seed < kTrials; ++seed) {
    const Trial trial = try_run(seed);
    for (const Gap& gap : read_gaps(trial)) {
      const auto count = [&](const auto& holds) {
        return static_cast<size_t>(std::ranges::count_if(
            std::span(trial.lines).subspan(gap.begin, gap.end - gap.begin), holds));
      };
      SCOPED_TRACE(concat("seed ", seed, ", line ", gap.begin + 1, ": ", gap.note));
      if (!gap.note.ends_with("more bytes")) {
        ASSERT_EQ(count(&OutputLine::reports) > 0, gap.note.find("error words") != gap.note.npos);
      }
      for (std::sregex_iterator at(gap.note.begin(), gap.note.end(), claim), end; at != end; ++at) {
        const size_t claimed = std::stoul(at->str(1));
        ++claims;
        if ((*at)[2].matched) {
          ASSERT_EQ(claimed, count(at->str(2) == "with error words" ? &OutputLine::reports
                                                                    : &OutputLine::warns));
          continue;
        }
        ASSERT_LE(claimed, gap.end - gap.begin);
        ASSERT_GT(count([&](const OutputLine& line) {
                    return line.text.find(at->str(3)) != line.text.npos;
                  }),
                  0U);
      }
    }
  }
  EXPECT_GT(claims, kTrials);
}

TEST(TheFloor, AMarkerOffersNothingThatTheHostCutAway) {
  const std::string passing = testing::lines(200, [](size_t) { return "test again ... ok"; });
  const std::string output = passing + "\n... [20012 characters truncated] ...\n\n" + passing;
  for (const bool lossy : {false, true}) {
    const std::string view = testing::shown(output, {.purpose = calls::Purpose::kRun},
                                            {.allow_lossless = !lossy, .allow_lossy = lossy});
    EXPECT_TRUE(
        view.ends_with(concat("but the part that was truncated is at hash=", testing::kHash, ']')));
    EXPECT_EQ(view.find("nothing hidden"), std::string::npos);
  }
}

}  // namespace
}  // namespace ctxfold::fold
