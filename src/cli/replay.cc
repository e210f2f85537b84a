#include <cstdio>
#include <filesystem>

#include "cli/command.h"
#include "platform/clock.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "replay/results.h"
#include "replay/sources/places.h"
#include "replay/survey.h"
#include "report/report.h"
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

void check_limits(const replay::Settings& settings) {
  constexpr double kHighest = 1e4;
  constexpr size_t kLargestPrefix = 10'000'000;
  const auto within = [](std::optional<double> value, double least, double most) {
    return !value || (*value > 0 && *value >= least && *value <= most);
  };
  if (!within(settings.dollars_per_million, 0, kHighest) ||
      !within(settings.output_price, 0, kHighest) || !within(settings.read_price, 0, 1) ||
      !within(settings.write_price, 1, kHighest)) {
    throw UsageError(
        "prices must be above 0 and at most 10000, --read-price at most 1, and --write-price at "
        "least 1");
  }
  if (settings.prefix_tokens > kLargestPrefix)
    throw UsageError(text::concat("--prefix-tokens must be at most ", kLargestPrefix));
}

replay::Selection selection_of(const std::string& since, const std::string& project,
                               bool searches_hosts) {
  replay::Selection selection{.passes_over_empty_logs = searches_hosts};
  if (!since.empty()) {
    const std::optional<int64_t> start = replay::parse_since(since, platform::system_time());
    if (!start)
      throw UsageError("--since takes a day, such as 2026-01-31, or a span, such as 12h, 7d or 2w");
    selection.written_since = selection.active_since = *start;
  } else if (searches_hosts) {
    selection.written_since = platform::days_ago(kRecentDays);
  }
  if (!project.empty())
    selection.project = platform::resolve_path(project, std::filesystem::current_path());
  return selection;
}

std::string places_searched(bool only_recent) {
  std::string message = only_recent ? text::concat(" from the last ", kRecentDays, " days") : "";
  message += ". It looked in:";
  for (const std::filesystem::path& folder : replay::host_places())
    text::append(message, "\n  ", folder.string());
  return message;
}

}  // namespace

int run_replay(Arguments& arguments) {
  std::vector<std::string> paths;
  std::string since, project, page;
  replay::Settings settings;
  bool json = false;
  arguments.texts("FILE", paths,
                  "Recordings of OpenCode, Claude Code, Pi, Codex or dsh, lists of OpenAI or "
                  "Anthropic messages, or folders of them; by default, the hosts' own of the "
                  "last 30 days");
  arguments.text(
      "--since", since,
      "Only conversations active since a day, such as 2026-01-31, or in the last 12h, 7d or 2w");
  arguments.text("--project", project, "Only conversations in this folder or below it");
  arguments.flag("--json", json, "Print every figure as JSON");
  arguments.text("--html", page, "Also write a page with charts and the largest folds");
  arguments.number("--dollars-per-million", settings.dollars_per_million,
                   "The price of uncached input tokens; by default each model's own");
  arguments.number("--read-price", settings.read_price,
                   "Of a cached token, as a multiple of that; 1 for no cache");
  arguments.number("--write-price", settings.write_price,
                   "Of a token written to the cache; 1 for an automatic cache");
  arguments.number("--output-price", settings.output_price, "Of an output token");
  arguments.count("--prefix-tokens", settings.prefix_tokens, 0,
                  "Set recorded usage aside, and assume a system prompt and tools of this size");
  arguments.count("--context-limit", settings.context_limit, 1,
                  "The model's; as recorded, or else 1000000");
  arguments.flag("--ignore-pauses", settings.ignore_pauses,
                 "Keep the cache warm, however long the recorded pauses");
  arguments.flag("--arrival-only", settings.arrival_only,
                 "Fold outputs as they arrive, and never look at the history");
  const Setup setup = arguments.parse_with_setup();

  check_limits(settings);
  const replay::Selection selection = selection_of(since, project, paths.empty());
  settings.options = setup.options;
  settings.counted = replay::counted_conversations(setup);

  const std::vector<std::filesystem::path> files =
      paths.empty() ? replay::find_host_recordings() : replay::find_recordings(paths);
  replay::Results results(settings, !page.empty());
  ProgressBar progress(files.size());
  replay::replay_files(files, selection, results,
                       {[&](size_t done, double part) { progress.show(done, part); },
                        [&](const std::string& message) {
                          progress.clear();
                          warn(report::printable(message));
                        }});
  progress.clear();
  if (results.size() == 0) {
    throw Error(
        text::concat("found no conversation to replay",
                     since.empty() && project.empty() ? "" : " that --since and --project allow",
                     paths.empty() ? places_searched(since.empty()) : ""));
  }
  const report::Report report = std::move(results).report();
  print(json ? report.json() : report.text());
  if (!page.empty()) report.write_page(page);
  return 0;
}

}  // namespace ctxfold::cli
