// Planning before every request of a conversation, as an adapter asks for it.
#include <benchmark/benchmark.h>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <random>

#include "ctxfold/ctxfold.h"
#include "testing/samples.h"
#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::bench {
namespace {

Part call(const char* tool, const boost::json::object& arguments, std::string result) {
  return {.type = Part::Type::kTool,
          .text = std::move(result),
          .tool = tool,
          .arguments = serialize(arguments)};
}

// The agent works on a few files at a time and slowly moves on, so that a longer conversation is
// more of the same.
Part next_call(size_t step, std::mt19937_64& random) {
  const size_t file = step / 10 + random() % 8;
  const std::string path = text::concat("src/part_", file, ".py");
  const std::string source = testing::sample_python(6'000, file);
  const text::Lines lines(source);
  const size_t action = random() % 10;
  if (action < 2) return call("bash", {{"command", "pytest"}}, testing::sample_test_run(900, step));
  if (action < 4) return call("grep", {{"pattern", "find"}}, testing::sample_search(1'200, step));
  if (action < 6) {
    const std::string_view line = lines[random() % lines.size()];
    return call("edit", {{"filePath", path}, {"oldString", line}, {"newString", "pass"}}, "Done.");
  }
  std::string listing;
  for (size_t i = 0; i < lines.size(); ++i) text::append(listing, i + 1, ": ", lines[i], '\n');
  return call("read", {{"filePath", path}}, std::move(listing));
}

std::vector<Message> make_conversation(size_t calls) {
  std::mt19937_64 random(1);
  std::vector<Message> messages;
  for (size_t step = 0; step < calls; ++step) {
    messages.push_back({Message::Role::kAssistant, {next_call(step, random)}});
    messages.back().parts[0].call_id = text::concat("call_", step);
  }
  return messages;
}

void plan(benchmark::State& state) {
  const std::vector<Message> messages = make_conversation(static_cast<size_t>(state.range()));
  for ([[maybe_unused]] const auto iteration : state) {
    Engine engine({.options = R"({"storage": {"kind": "memory"}})", .use_environment = false});
    for (size_t step = 0; step < messages.size(); ++step) {
      if (engine.plan({"bench", step, {messages[step]}}).out_of_sync)
        return state.SkipWithError("the engine lost the conversation");
    }
  }
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
BENCHMARK(plan)->Arg(500)->Arg(5'000);

}  // namespace
}  // namespace ctxfold::bench
