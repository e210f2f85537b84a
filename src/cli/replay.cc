#include <cstdio>
#include <filesystem>

#include "cli/command.h"
#include "platform/clock.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "replay/results.h"
#include "replay/sources/places.h"
#include "replay/survey.h"
#include "report/json_text.h"
#include "report/page.h"
#include "report/table.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

constexpr size_t kRecentDays = 30;

// A line on standard error, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(size_t files) : files_(files), visible_(platform::errors_go_to_terminal()) {}

  // `part` is the share of the next file.
  void show(size_t done, double part) {
    constexpr size_t kWidth = 30;
    const auto filled = static_cast<size_t>(kWidth * (static_cast<double>(done) + part) /
                                            static_cast<double>(files_));
    draw(text::concat('[', std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ", done,
                      '/', text::counted(files_, "file")));
  }
  void clear() { draw(""); }

 private:
  void draw(const std::string& line) {
    if (visible_ && line != line_) std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
    line_ = line;
  }

  size_t files_;
  bool visible_;
  std::string line_;
};

class Replay final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.texts("FILE", paths_,
                    "Recordings of OpenCode, Claude Code, Pi, Codex or dsh, lists of OpenAI or "
                    "Anthropic messages, or folders of them; by default, the hosts' own of the "
                    "last 30 days");
    arguments.text(
        "--since", since_,
        "Only conversations active since a day, such as 2026-01-31, or in the last 12h, 7d or 2w");
    arguments.text("--project", project_, "Only conversations in this folder or below it");
    arguments.flag("--json", json_, "Print every figure as JSON");
    arguments.text("--html", page_, "Also write a page with charts and the largest folds");
    arguments.number("--dollars-per-million", settings_.dollars_per_million,
                     "The price of uncached input tokens; by default each model's own");
    arguments.number("--read-price", settings_.read_price,
                     "Of a cached token, as a multiple of that; 1 for no cache");
    arguments.number("--write-price", settings_.write_price,
                     "Of a token written to the cache; 1 for an automatic cache");
    arguments.number("--output-price", settings_.output_price, "Of an output token");
    arguments.count("--prefix-tokens", settings_.prefix_tokens, 0,
                    "Set recorded usage aside, and assume a system prompt and tools of this size");
    arguments.count("--context-limit", settings_.context_limit, 1,
                    "The model's; as recorded, or else 1000000");
    arguments.flag("--ignore-pauses", settings_.ignore_pauses,
                   "Keep the cache warm, however long the recorded pauses");
    arguments.flag("--arrival-only", settings_.arrival_only,
                   "Fold outputs as they arrive, and never look at the history");
    arguments.setup(setup_);
  }

  int run() override {
    if (const std::string mistake = find_mistake(); !mistake.empty()) {
      warn(mistake);
      return 2;
    }
    settings_.options = setup_.options;
    settings_.ran_with_ctxfold = replay::counted_conversations(setup_);

    const std::vector<std::filesystem::path> files =
        paths_.empty() ? replay::find_host_recordings() : replay::find_recordings(paths_);
    replay::Results results(settings_, !page_.empty());
    ProgressBar progress(files.size());
    replay::replay_files(files, selection(), results,
                         {[&](size_t done, double part) { progress.show(done, part); },
                          [&](const std::string& message) {
                            progress.clear();
                            warn(report::printable(message));
                          }});
    progress.clear();
    if (results.size() == 0) throw Error(nothing_found());
    print(json_ ? report::json_text(results.json()) + '\n' : results.text());
    if (!page_.empty()) report::write_page(page_, results.page_data());
    return 0;
  }

 private:
  std::string find_mistake() const {
    constexpr double kHighest = 1e4;
    constexpr size_t kLargestPrefix = 10'000'000;
    const auto within = [](std::optional<double> value, double least, double most) {
      return !value || (*value > 0 && *value >= least && *value <= most);
    };
    if (!within(settings_.dollars_per_million, 0, kHighest) ||
        !within(settings_.output_price, 0, kHighest) || !within(settings_.read_price, 0, 1) ||
        !within(settings_.write_price, 1, kHighest)) {
      return "prices must be above 0 and at most 10000, --read-price at most 1, and --write-price "
             "at "
             "least 1";
    }
    if (settings_.prefix_tokens > kLargestPrefix)
      return text::concat("--prefix-tokens must be at most ", kLargestPrefix);
    if (!since_.empty() && !replay::parse_since(since_, platform::system_time()))
      return "--since takes a day, such as 2026-01-31, or a span, such as 12h, 7d or 2w";
    return "";
  }

  replay::Selection selection() const {
    const int64_t since = replay::parse_since(since_, platform::system_time()).value_or(0);
    return {
        .written_since = since_.empty() && paths_.empty() ? platform::days_ago(kRecentDays) : since,
        .active_since = since,
        .project = project_.empty()
                       ? std::filesystem::path()
                       : platform::resolve_path(project_, std::filesystem::current_path()),
        .passes_over_empty_logs = paths_.empty()};
  }

  std::string nothing_found() const {
    std::string message = "found no conversation to replay";
    if (!since_.empty() || !project_.empty()) message += " that --since and --project allow";
    if (!paths_.empty()) return message;
    text::append(message,
                 since_.empty() ? text::concat(" from the last ", kRecentDays, " days") : "",
                 ". It looked in:");
    for (const std::filesystem::path& folder : replay::host_folders())
      text::append(message, "\n  ", folder.string());
    return message;
  }

  std::vector<std::string> paths_;
  std::string since_, project_, page_;
  Setup setup_;
  replay::Settings settings_;
  bool json_ = false;
};

const Registration replay_command(
    "replay", "Estimate what ctxfold would have saved in recorded conversations", make<Replay>);

}  // namespace
}  // namespace ctxfold::cli
