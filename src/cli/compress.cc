#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "cli/command.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::cli {
namespace {

Folded fold_or_pass(Engine& engine, const ToolOutput& output) {
  try {
    return engine.fold(output);
  } catch (const std::bad_alloc&) {
    warn("out of memory, so the input passes through unchanged");
    return {.reason = "out_of_memory"};
  } catch (const Error& error) {
    warn(text::concat("the input passes through unchanged: ", error.what()));
    return {.reason = "store_error"};
  }
}

std::string folded_json(const Folded& folded, std::string_view text) {
  const size_t before = folded.view ? folded.tokens_before : text::estimate_tokens(text);
  const size_t after = folded.view ? folded.tokens_after : before;
  const auto or_null = [](const std::string& name) {
    return name.empty() ? boost::json::value() : boost::json::value(name);
  };
  return serialize(
      boost::json::object{{"folded", folded.view.has_value()},
                          {"reason", folded.reason},
                          {"strategy", or_null(folded.strategy)},
                          {"hash", or_null(folded.hash)},
                          {"tokensBefore", before},
                          {"tokensAfter", after},
                          {"tokensSaved", before - after},
                          {"view", text::to_valid_utf8(folded.view ? *folded.view : text)}});
}

}  // namespace

void run_compress(Command& command) {
  ToolOutput output{.conversation = "cli", .tool = "bash"};
  std::string file, shell_command;
  std::optional<size_t> exit_code;
  bool json = false;
  command.add_option("FILE", file, "The output to fold; standard input by default");
  command.add_option("--query", output.user_request, "What the reader is looking for");
  command.add_option("--tool", output.tool,
                     "The tool that gave the output, for the policy; bash by default");
  command.add_option("--command", shell_command, "The shell command that gave the output");
  command.add_count("--exit-code", exit_code, 0, "That command's exit status");
  command.add_option("--strength", output.strength, "How much to leave out")
      ->transform(CLI::IsMember({"conservative", "balanced", "aggressive"}, CLI::ignore_case));
  command.add_flag("--json", json, "Print the view with its hash and token counts as JSON");
  Engine engine(command.read_setup());

  const auto buffer = std::make_unique_for_overwrite<char[]>(kLargestOutput + 1);
  const bool is_standard = file.empty() || file == "-";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(
      is_standard ? stdin : std::fopen(file.c_str(), "rb"), std::fclose);
  const auto read = [&](size_t most) {
    const size_t size = input ? std::fread(buffer.get(), 1, most, input.get()) : 0;
    if (input && std::ferror(input.get()) == 0) return std::string_view(buffer.get(), size);
    throw Error(text::concat("cannot read ", is_standard ? "standard input" : file, ": ",
                             std::strerror(errno)));
  };
  std::string_view text = read(kLargestOutput + 1);
  if (text.size() > kLargestOutput) {
    if (json) throw Error("the input is larger than the limit of 64 MiB");
    warn("the input is larger than the limit of 64 MiB, so it passes through unchanged");
    constexpr size_t kChunk = size_t{1} << 16;
    for (; !text.empty(); text = read(kChunk)) print(text);
    return;
  }
  output.text = text;
  if (!shell_command.empty())
    output.arguments = serialize(boost::json::object{{"command", shell_command}});
  if (exit_code) output.exit_code = *exit_code == 0 ? 0 : 1;
  const Folded folded = fold_or_pass(engine, output);
  if (folded.reason == "too_large")
    warn("the input is larger than maxOutputChars, so it passes through unchanged");
  if (folded.reason == "too_dense") {
    warn(
        "the input passes through unchanged: it has too many lines under 16 bytes, or JSON "
        "values under 10");
  }
  if (folded.reason == "strategy_error")
    warn(text::concat("the ", folded.strategy,
                      " strategy failed, so the input passes through unchanged"));
  if (json) return print(folded_json(folded, text) + '\n');
  folded.view ? print(*folded.view + '\n') : print(text);
}

}  // namespace ctxfold::cli
