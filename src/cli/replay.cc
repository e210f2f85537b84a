#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <utility>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "platform/clock.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "replay/sources/sources.h"
#include "replay/survey.h"
#include "report/report.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

constexpr size_t kRecentDays = 30;

// Shows one line on standard error in place of the last, if that is a terminal.
void show_status(const std::string& line) {
  static const bool is_visible = platform::errors_go_to_terminal();
  static std::string shown;
  if (is_visible && std::exchange(shown, line) != line)
    std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
}

// `part` is the share of the next file.
std::string progress_bar(size_t done, double part, size_t files) {
  constexpr size_t kWidth = 30;
  const auto filled =
      static_cast<size_t>(kWidth * (static_cast<double>(done) + part) / static_cast<double>(files));
  return text::concat('[', std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ", done,
                      '/', text::counted(files, "file"));
}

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

// For "2026-01-31", the start of that local day; for "12h", "7d" or "2w", that long ago.
int64_t parse_since(const std::string& given) {
  constexpr int64_t kHourMs = 3'600'000;
  const std::string day(text::trim(given));
  const std::optional<int64_t> utc = platform::parse_utc_time(day + "T00:00:00");
  if (utc && platform::utc_time(*utc, "%Y-%m-%d") == day) {
    const std::string local = platform::local_time(*utc, "%Y-%m-%dT%H:%M:%S");
    return *utc - (platform::parse_utc_time(local).value_or(*utc) - *utc);
  }
  std::string_view rest = day;
  const std::optional<size_t> count = text::consume_number(rest);
  const std::string unit = rest.empty() ? "d" : text::lowercase(rest);
  if (!count || !text::is_one_of(unit, "h d w"))
    throw UsageError("--since takes a day, such as 2026-01-31, or a span, such as 12h, 7d or 2w");
  const int64_t unit_ms = kHourMs * (unit == "h" ? 1 : unit == "d" ? 24 : 24 * 7);
  const int64_t now = platform::system_time();
  return now - unit_ms * static_cast<int64_t>(std::min(*count, static_cast<size_t>(now / unit_ms)));
}

// Empty if the store cannot be read.
std::map<std::string, report::Conversation> counted_conversations(const Setup& setup) {
  Engine engine(setup);
  std::map<std::string, report::Conversation> counted;
  try {
    Archive archive(engine);
    for (const ConversationFigures& one : archive.conversations(""))
      counted[one.id].figures = one.figures;
    for (const RequestRecord& request : archive.requests(""))
      counted[request.conversation].requests.push_back(request);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a replay needs no store
  }
  counted.erase("");
  return counted;
}

std::string places_searched(bool only_recent) {
  std::string message = only_recent ? text::concat(" from the last ", kRecentDays, " days") : "";
  message += ". It looked in:";
  for (const std::filesystem::path& folder : replay::host_places())
    text::append(message, "\n  ", folder.string());
  return message;
}

}  // namespace

void run_replay(Command& command) {
  std::vector<std::string> paths;
  std::string since, project, page;
  replay::Settings settings;
  bool json = false;
  command.add_option("FILE", paths,
                     "Recordings of OpenCode, Claude Code, Pi, Codex or dsh, lists of OpenAI or "
                     "Anthropic messages, or folders of them; by default, the hosts' own of the "
                     "last 30 days");
  command.add_option(
      "--since", since,
      "Only conversations active since a day, such as 2026-01-31, or in the last 12h, 7d or 2w");
  command.add_option("--project", project, "Only conversations in this folder or below it");
  command.add_flag("--json", json, "Print every figure as JSON");
  command.add_option("--html", page, "Also write a page with charts and the largest folds");
  command.add_option("--dollars-per-million", settings.dollars_per_million,
                     "The price of uncached input tokens; by default each model's own");
  command.add_option("--read-price", settings.read_price,
                     "Of a cached token, as a multiple of that; 1 for no cache");
  command.add_option("--write-price", settings.write_price,
                     "Of a token written to the cache; 1 for an automatic cache");
  command.add_option("--output-price", settings.output_price, "Of an output token");
  command.add_count("--prefix-tokens", settings.prefix_tokens, 0,
                    "Set recorded usage aside, and assume a system prompt and tools of this size");
  command.add_count("--context-limit", settings.context_limit, 1,
                    "The model's; as recorded, or else 1000000");
  command.add_flag("--ignore-pauses", settings.ignore_pauses,
                   "Keep the cache warm, however long the recorded pauses");
  command.add_flag("--arrival-only", settings.arrival_only,
                   "Fold outputs as they arrive, and never look at the history");
  const Setup setup = command.read_setup();

  check_limits(settings);
  settings.options = setup.options;
  settings.counted = counted_conversations(setup);

  const std::vector<std::filesystem::path> files = replay::find_recordings(paths);
  replay::Results results(settings, !page.empty());
  size_t done = 0;
  replay::Survey survey{.results = results, .passes_over_empty_logs = paths.empty()};
  survey.progress = [&](double part) { show_status(progress_bar(done, part, files.size())); };
  survey.warn = [](const std::string& message) {
    show_status("");
    warn(report::printable(message));
  };
  if (paths.empty()) survey.written_since = platform::days_ago(kRecentDays);
  if (!since.empty()) survey.written_since = survey.active_since = parse_since(since);
  if (!project.empty())
    survey.project = platform::resolve_path(project, std::filesystem::current_path());
  for (; done < files.size(); ++done) survey.add(files[done]);
  show_status("");
  if (results.size() == 0) {
    throw Error(
        text::concat("found no conversation to replay",
                     since.empty() && project.empty() ? "" : " that --since and --project allow",
                     paths.empty() ? places_searched(since.empty()) : ""));
  }
  const report::Report report = std::move(results).report();
  print(json ? report.json() : report.text());
  if (!page.empty()) report.write_page(page);
}

}  // namespace ctxfold::cli
