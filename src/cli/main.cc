#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <iostream>
#include <utility>

#include "cli/command.h"
#include "platform/process.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

struct Listed {
  const char* name;
  const char* help;
  void (*run)(Command& command);
};

constexpr auto kCommands = std::to_array<Listed>({
    {"codex", "Run Codex through ctxfold, with the arguments that follow", run_codex},
    {"compress", "Fold a file or standard input, and store the original", run_compress},
    {"doctor", "Check the engine, configuration, store and hosts", run_doctor},
    {"explain", "Show an original beside its view, and why it was folded", run_explain},
    {"install", "Add ctxfold to OpenCode, DeepSeek Harness, Claude Code and Pi", run_install},
    {"list", "List the stored originals, the last used first", run_list},
    {"mcp", "Serve the tools to an MCP client over standard input and output", run_mcp},
    {"off", "Stop folding in one conversation", run_off},
    {"on", "Resume folding in one conversation", run_on},
    {"purge", "Erase stored originals or counts", run_purge},
    {"replay", "Estimate what ctxfold would have saved in recorded conversations", run_replay},
    {"retrieve", "Print a stored original, or a part of it", run_retrieve},
    {"serve", "Serve Headroom's HTTP API on this machine", run_serve},
    {"stats", "Show what ctxfold has saved and cost", run_stats},
    {"stdio", "Serve a host's adapter over standard input and output", run_stdio},
    {"uninstall", "Take ctxfold out of those hosts again", run_uninstall},
});

int run(const Listed& listed, std::vector<std::string> words) {
  Command command(listed.help, text::concat("ctxfold ", listed.name));
  command.words = std::move(words);
  try {
    listed.run(command);
    return command.has_failed ? 1 : 0;
  } catch (const CLI::ParseError& error) {
    return command.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    warn(error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace

Setup Command::read_setup(std::string host) {
  Setup setup{.host = std::move(host)};
  add_option("--options", setup.options, "Options as a JSON object, over those of the config files")
      ->type_name("JSON");
  read_words();
  return setup;
}

void print(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    throw Error(std::string("cannot write the output: ") + std::strerror(errno));
  }
}

void warn(std::string_view message) {
  std::fprintf(stderr, "ctxfold: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace ctxfold::cli

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a name that is declared twice.
int main(int argc, char** argv) {
  using namespace ctxfold;
  platform::prepare_process();
  CLI::App app("Folds a coding agent's tool output, and keeps every original.", "ctxfold");
  app.set_version_flag("--version", "ctxfold " CTXFOLD_VERSION);
  app.require_subcommand(0, 1);
  argv = app.ensure_utf8(argv);
  for (const cli::Listed& listed : cli::kCommands) {
    if (argc > 1 && std::string_view(argv[1]) == listed.name)
      return cli::run(listed, {argv + 2, argv + argc});
    app.add_subcommand(listed.name, listed.help);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::cerr << app.help();
  return 2;
}
