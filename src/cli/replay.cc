#include "replay/replay.h"

#include <cstdio>

#include "cli/command.h"
#include "platform/process.h"
#include "replay/files.h"
#include "replay/formats.h"
#include "replay/results.h"
#include "report/json_text.h"
#include "report/page.h"
#include "report/table.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

// A line on standard error, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(size_t files) : files_(files), visible_(platform::errors_go_to_terminal()) {}

  // `part` is the share of the next file.
  void show(size_t done, double part = 0) const {
    constexpr size_t kWidth = 30;
    const auto filled = static_cast<size_t>(kWidth * (static_cast<double>(done) + part) /
                                            static_cast<double>(files_));
    draw(text::concat('[', std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ", done,
                      '/', text::counted(files_, "file")));
  }
  void clear() const { draw(""); }

 private:
  void draw(const std::string& line) const {
    if (visible_) std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
  }

  size_t files_;
  bool visible_;
};

class Replay final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.texts("FILE", paths_,
                    "OpenCode exports, dsh logs, Claude Code or Codex transcripts, OpenAI or "
                    "Anthropic message lists, or folders of them",
                    true);
    arguments.flag("--json", json_, "Print every figure as JSON");
    arguments.text("--html", page_, "Also write a page with charts and the largest folds");
    arguments.number("--dollars-per-million", dollars_, "The price of uncached input tokens");
    arguments.number("--read-price", prices_.read,
                     "Of a cached token, as a multiple of that; 1 for no cache");
    arguments.number("--write-price", prices_.write,
                     "Of a token written to the cache; 1 for an automatic cache");
    arguments.number("--output-price", prices_.output, "Of an output token");
    arguments.count("--prefix-tokens", prefix_tokens_, 0,
                    "The host's system prompt and tools; 6700 by default");
    arguments.count("--context-limit", context_limit_, 1, "The model's; 1000000 by default");
    arguments.flag("--ignore-pauses", settings_.ignore_pauses,
                   "Keep the cache warm, however long the recorded pauses");
    arguments.flag("--arrival-only", settings_.arrival_only,
                   "Fold outputs as they arrive, and never change the history");
    arguments.setup(setup_);
  }

  int run() override {
    if (!take_settings()) return 2;
    replay::check_settings(settings_);
    const std::vector<std::filesystem::path> files = replay::find_recordings(paths_);
    replay::Results results(settings_);
    const ProgressBar progress(files.size());
    for (size_t done = 0; done < files.size(); ++done) {
      progress.show(done);
      try {
        replay_file(files[done], results, progress, done);
      } catch (const Error& error) {
        progress.clear();
        warn(report::printable(text::concat("skipped ", files[done].string(), ": ", error.what())));
        results.skip(files[done], error.what());
      }
    }
    progress.clear();
    if (results.empty()) throw Error("found no conversation to replay");
    print(json_ ? report::json_text(results.json()) + '\n' : results.text());
    if (!page_.empty()) report::write_page(page_, results.page_data());
    return 0;
  }

 private:
  bool take_settings() {
    constexpr double kHighest = 1e4;
    constexpr size_t kLargestPrefix = 10'000'000;
    const auto within = [](double value, double least, double most) {
      return value > 0 && value >= least && value <= most;
    };
    if (!within(dollars_, 0, kHighest) || !within(prices_.output, 0, kHighest) ||
        !within(prices_.read, 0, 1) || !within(prices_.write, 1, kHighest)) {
      warn(
          "prices must be above 0 and at most 10000, --read-price at most 1, and --write-price at "
          "least 1");
      return false;
    }
    if (prefix_tokens_ > kLargestPrefix) {
      warn(text::concat("--prefix-tokens must be at most ", kLargestPrefix));
      return false;
    }
    settings_.options = setup_.options;
    settings_.model = {dollars_, dollars_ * prices_.output, dollars_ * prices_.read,
                       dollars_ * prices_.write,
                       context_limit_.value_or(settings_.model.context_limit)};
    settings_.prefix_tokens = prefix_tokens_.value_or(settings_.prefix_tokens);
    return true;
  }

  static std::vector<replay::Recording> read(const std::filesystem::path& file,
                                             const ProgressBar& progress) {
    const replay::JsonValues parsed = replay::parse_values(replay::read_bytes(file));
    std::vector<replay::Recording> recordings = replay::read_recordings(parsed.values);
    if (parsed.torn) {
      progress.clear();
      warn(report::printable(file.string()) + " ends in an unfinished record, which is left out");
    }
    return recordings;
  }

  void replay_file(const std::filesystem::path& file, replay::Results& results,
                   const ProgressBar& progress, size_t files_done) const {
    std::vector<replay::Recording> recordings = read(file, progress);
    for (size_t index = 0; index < recordings.size(); ++index) {
      progress.show(files_done,
                    static_cast<double>(index) / static_cast<double>(recordings.size()));
      results.add(
          recordings.size() == 1 ? file.string() : text::concat(file.string(), '#', index + 1),
          replay::replay(std::move(recordings[index]), settings_));
    }
  }

  std::vector<std::string> paths_;
  Setup setup_;
  replay::Settings settings_;
  double dollars_ = settings_.model.input_price;
  models::Prices prices_;
  std::optional<size_t> prefix_tokens_, context_limit_;
  std::string page_;
  bool json_ = false;
};

const Registration replay_command(
    "replay", "Estimate what ctxfold would have saved in recorded conversations", make<Replay>);

}  // namespace
}  // namespace ctxfold::cli
