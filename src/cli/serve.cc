// The commands that serve other programs.
#include <cstdlib>

#include "cli/command.h"
#include "install/recipe.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "serve/http/service.h"
#include "serve/wire.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

std::chrono::nanoseconds to_duration(double seconds, std::string_view name) {
  constexpr double kDay = 86'400;
  if (!(seconds > 0 && seconds <= kDay))
    throw Error(text::concat(name, " must be a number of seconds above 0 and at most 86400"));
  return std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

http::Guard guard_from_environment() {
  http::Guard guard{.token = platform::environment("HEADROOM_PROXY_TOKEN").value_or("")};
  const std::string origins = platform::environment("HEADROOM_CORS_ORIGINS").value_or("");
  for (const std::string_view origin : text::split(origins, ',')) {
    if (!text::is_blank(origin)) guard.origins.emplace_back(text::trim(origin));
  }
  return guard;
}

}  // namespace

void run_serve(Command& command) {
  std::string host = "localhost";
  size_t port = 8787;  // Headroom's
  double patience = 30;
  std::string mode = "lossless";
  command.add_count("--port", port, 0, "8787 by default; 0 takes any free port");
  command.add_option("--host", host, "An address to listen on instead of 127.0.0.1 and ::1");
  command
      .add_option("--client-timeout", patience,
                  "Seconds for a client to send its headers or its body, or to take the reply")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  command.add_option(
      "--default-mode", mode,
      "For requests without config.mode: lossless by default, or ccr if their model can retrieve");
  const Setup setup = command.read_setup("http");

  if (port > UINT16_MAX) throw Error("--port must be at most 65535");
  if (!text::is_one_of(mode, http::kModes))
    throw Error(text::concat("--default-mode must be one of: ", http::kModes));
  http::Service service(setup);
  service.default_mode = mode;
  service.guard = guard_from_environment();
  service.warn = warn;
  constexpr const char* kTimeout = "HEADROOM_COMPRESSION_TIMEOUT_SECONDS";
  if (const auto seconds = platform::environment(kTimeout)) {
    char* end = nullptr;
    const double number = std::strtod(seconds->c_str(), &end);
    service.compression_timeout = to_duration(*end == '\0' ? number : 0, kTimeout);
  }
  service.host = host;
  service.port = static_cast<uint16_t>(port);
  service.patience = to_duration(patience, "--client-timeout");
  http::run(service, [](const std::string& urls) { print("Listening on " + urls + '\n'); });
}

// The relay needs TLS and name lookup, which Node has and a static program has not.
void run_codex(Command& command) {
  const auto package = install::own_package();
  if (!package) throw Error("this command needs ctxfold's clone or installed package, and Node");
  std::vector<std::string> relay{"node", (*package / "bin/ctxfold").string(), "codex"};
  relay.insert(relay.end(), command.words.begin(), command.words.end());
  platform::become_program(std::move(relay));
}

void run_mcp(Command& command) { serve::serve_mcp(command.read_setup("mcp")); }

void run_stdio(Command& command) {
  command.read_words();
  // OpenCode v2 terminates its children before their plugins close them, with counts unwritten.
  platform::end_input_on_terminate();
  serve::serve_stdio();
}

}  // namespace ctxfold::cli
