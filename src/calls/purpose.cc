#include "calls/call.h"

#include <algorithm>
#include <span>
#include <utility>

#include "calls/paths.h"
#include "calls/shell.h"
#include "text/strings.h"

namespace ctxfold::calls {
namespace {

using CommandWords = std::span<const std::string>;

// An agent that asks for no more lines than this means to read them all.
constexpr size_t kMostChosenLines = 200;

// The tool name under which headroom_compress passes its text on.
constexpr std::string_view kHandedOver = "text";

constexpr std::string_view kQuietPrograms =
    "cd pushd popd echo printf export set unset source . true false : test [ [[ sleep mkdir rm cp "
    "mv touch chmod ln exit pwd wait trap clear ulimit";
constexpr std::string_view kLoopWords = "for foreach foreach-object read parallel";
constexpr std::string_view kFilePrinters = "cat zcat type less more bat batcat get-content gc";
constexpr std::string_view kAnsweringPrograms =
    "git hg svn jj gh glab ls dir tree find fd du df stat wc ps lsof ss netstat printenv man diff "
    "grep egrep fgrep zgrep rg ag ack sed awk jq yq cut sort uniq comm column nl findstr "
    "select-string get-childitem psql mysql sqlite3 duckdb redis-cli mongosh systemctl kubectl oc "
    "journalctl helm nm objdump readelf strings xxd hexdump od tar unzip dpkg rpm hyperfine strace "
    "perf";
// Each of these only builds, tests or lints.
constexpr std::string_view kRunners =
    "make gmake ninja cmake ctest meson msbuild xcodebuild mvn mvnw gradle gradlew sbt ant cc c++ "
    "gcc g++ clang clang++ rustc javac tsc webpack rollup esbuild pytest py.test tox nox unittest "
    "jest vitest mocha rspec phpunit eslint stylelint pylint flake8 mypy pyright rubocop "
    "golangci-lint clang-tidy shellcheck pre-commit configure pdflatex latexmk";
// These do what a later word says: `cargo test`, `npm run build`, `python -m pytest`.
constexpr std::string_view kLaunchers =
    "npm npx pnpm yarn bun bunx deno node cargo go dotnet swift zig mix rake bundle gem composer "
    "pip pip3 uv uvx poetry pipenv conda mamba python python3 apt apt-get dnf yum apk brew docker "
    "podman docker-compose bazel stack cabal lein flutter dart mise just task turbo nx playwright "
    "cypress next vite ng ruff biome terraform tofu pulumi";
constexpr std::string_view kRunVerbs =
    "build rebuild compile test tests nextest e2e check typecheck lint clippy vet verify install "
    "ci add sync restore update upgrade pull push download";
// Asked of any program, these give an answer.
constexpr std::string_view kAnswerWords =
    "help list ls tree show info outdated why explain freeze audit plan preview diff inspect ps "
    "images history config status search bench benchmark benchmarks benchmem jmh dependencies "
    "tasks doc env describe query";
constexpr std::string_view kAnswerOptions =
    "help h list collect-only co dry-run simulate listtests showconfig durations bench benchmark "
    "benchmem";

// Whether a word, or a part of one such as "test:unit" or "--benchmark-only", is in the list.
bool has_part(std::string_view word, std::string_view list) {
  const std::string lower = text::lowercase(word);
  for (std::string_view rest = lower; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of(":-_=."), rest.size());
    if (end > 0 && text::is_one_of(rest.substr(0, end), list)) return true;
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return false;
}

bool has_word(CommandWords words, std::string_view list) {
  return std::ranges::any_of(words, [&](auto& word) { return text::is_one_of(word, list); });
}

bool is_answer_option(std::string_view word) {
  if (!text::consume(word, "--") && !text::consume(word, "-")) return false;
  const std::string name = text::lowercase(word.substr(0, word.find('=')));
  return text::is_one_of(name, kAnswerOptions) || name.starts_with("list-") ||
         name.starts_with("print-") || name.starts_with("benchmark-");
}

// A path may be called anything, and so may the tests that follow the verb.
bool is_verb(std::string_view word) {
  return !word.starts_with('-') && word.find_first_of("/. ") == std::string_view::npos;
}

bool is_answer_verb(std::string_view word) { return is_verb(word) && has_part(word, kAnswerWords); }

bool names_log(std::string_view word) {
  const std::string name = text::lowercase(file_name(word));
  return text::contains(word, "/var/log/") || has_part(name, "log logs logfile syslog consoletext");
}

bool fetches_log(CommandWords words) {
  if (has_word(words, "--grep -g --jq")) return false;
  if (text::is_one_of(words[0], "journalctl dmesg stern")) return true;
  if (text::is_one_of(words[0], "gh glab"))
    return has_word(words, "--log --log-failed trace") || words.back().ends_with("/logs");
  if (text::is_one_of(words[0], "curl wget")) return std::ranges::any_of(words, names_log);
  constexpr std::string_view kKeepers =
      "kubectl oc docker podman docker-compose nerdctl heroku fly flyctl vercel pm2 aws az adb";
  return text::is_one_of(words[0], kKeepers) && has_word(words, "logs logcat");
}

// Whether `head` or `tail` lets only a few lines through.
bool chooses_few_lines(CommandWords words) {
  if (has_word(words, "-f -F -c")) return false;
  for (std::string_view word : words.subspan(1)) {
    if (word.starts_with('+') || word.starts_with("-n+")) return false;
    if (!text::consume(word, "--lines=") && !text::consume(word, "-n")) text::consume(word, "-");
    const std::optional<size_t> count = text::consume_number(word);
    if (count && word.empty()) return *count <= kMostChosenLines;
  }
  return true;
}

Purpose purpose_of_runner(CommandWords words) {
  const bool only_plans = (words[0].starts_with("apt") && has_word(words, "-s")) ||
                          (words[0] == "make" && has_word(words, "-n"));
  if (only_plans) return Purpose::kAnswer;
  bool runs = text::is_one_of(words[0], kRunners);
  for (const std::string& word : words.subspan(1)) {
    if (is_answer_verb(word)) return Purpose::kAnswer;
    if (word == "--test") return Purpose::kRun;
    if (text::is_one_of(word, "-c -e") && !runs) break;
    if (!runs && is_verb(word) && text::is_one_of(word, kRunVerbs)) return Purpose::kRun;
    runs = runs || text::is_one_of(word, kRunners) || (is_verb(word) && has_part(word, kRunVerbs));
  }
  return runs ? Purpose::kRun : Purpose::kUnknownCommand;
}

// Empty for a command that adds nothing worth speaking of to the output.
std::optional<Purpose> purpose_of_program(const SimpleCommand& command) {
  const CommandWords words = command.words;
  if (words.empty() || text::is_one_of(words[0], kQuietPrograms)) return std::nullopt;
  const std::string& program = words[0];
  const bool cuts = text::is_one_of(program, "head tail");
  if (cuts && chooses_few_lines(words)) return Purpose::kAnswer;
  if (cuts || program == "tee" || text::is_one_of(program, kFilePrinters)) {
    if (command.piped) return std::nullopt;
    const bool is_log = std::ranges::any_of(words.subspan(1), [](const std::string& word) {
      return names_log(word) && !is_source_file(word);
    });
    if (is_log) return Purpose::kLog;
    // Nothing marks where one file ends, so rows could be taken for those of the file before.
    const auto files = std::ranges::count_if(
        words.subspan(1), [](const std::string& word) { return !word.starts_with('-'); });
    const bool joins_files = !cuts && (files > 1 || text::contains(words.back(), "*"));
    return joins_files ? Purpose::kAnswer : Purpose::kFile;
  }
  if (fetches_log(words)) return Purpose::kLog;
  if (program == "git" && words.size() > 1 && text::is_one_of(words[1], "clone fetch push"))
    return Purpose::kRun;
  if (text::is_one_of(program, kAnsweringPrograms) || std::ranges::any_of(words, is_answer_option))
    return Purpose::kAnswer;
  if (text::is_one_of(program, kRunners) || text::is_one_of(program, kLaunchers))
    return purpose_of_runner(words);
  // `aws s3 ls`, `gcloud compute instances list`
  const bool asks = std::ranges::any_of(words.subspan(1), is_answer_verb);
  return asks || has_part(program, "bench benchmark benchmarks") ? Purpose::kAnswer
                                                                 : Purpose::kUnknownCommand;
}

Purpose combine(Purpose first, Purpose second) {
  if (first == second) return first;
  if (first == Purpose::kAnswer || second == Purpose::kAnswer) return Purpose::kAnswer;
  const auto is_noisy = [](Purpose one) { return one == Purpose::kRun || one == Purpose::kLog; };
  return is_noisy(first) && is_noisy(second) ? Purpose::kRun : Purpose::kUnknownCommand;
}

}  // namespace

Purpose purpose_of_command(std::string_view line) {
  std::optional<Purpose> whole;
  std::optional<Purpose> pipeline;
  const auto add = [](std::optional<Purpose>& sum, std::optional<Purpose> part) {
    if (part) sum = sum ? combine(*sum, *part) : *part;
  };
  bool loops = false;
  for (const SimpleCommand& command : parse_shell(line)) {
    if (!command.piped) add(whole, std::exchange(pipeline, std::nullopt));
    const bool opens_loop = !command.words.empty() && text::is_one_of(command.words[0], kLoopWords);
    loops = loops || opens_loop || command.takes_piped_names;
    if (!opens_loop) add(pipeline, purpose_of_program(command));
    if (!command.outputs.empty()) pipeline.reset();
  }
  add(whole, pipeline);
  if (loops && whole != Purpose::kRun) return Purpose::kAnswer;
  return whole.value_or(Purpose::kUnknownCommand);
}

Purpose purpose_of(std::string_view tool, const Call& call) {
  if (!call.command.empty()) return purpose_of_command(call.command);
  if (call.action == Action::kShell || tool == kHandedOver) return Purpose::kUnstated;
  // Claude Code's WebFetch gives what a model answered about the page.
  if (call.action == Action::kSearch || tool == "WebFetch") return Purpose::kAnswer;
  if (call.action == Action::kRead) return Purpose::kFile;
  return has_part(tool, "log logs") && !has_part(tool, "git") ? Purpose::kLog
                                                              : Purpose::kUnknownTool;
}

}  // namespace ctxfold::calls
