// The scans that every byte of output goes through.
#include <benchmark/benchmark.h>

#include "testing/samples.h"
#include "text/digest.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/terminal.h"
#include "text/tokens.h"

namespace ctxfold::bench {
namespace {

constexpr size_t kBytes = 1'000'000;

template <typename Scan>
void measure(benchmark::State& state, const std::string& text, Scan scan) {
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(scan(text));
  state.counters["bytes"] = static_cast<double>(text.size());
}

void line_scan(benchmark::State& state) {
  measure(state, testing::sample_log(kBytes, 1), [](auto& log) { return text::Lines(log).size(); });
}

void escapes_in_plain_text(benchmark::State& state) {
  measure(state, testing::sample_log(kBytes, 1),
          [](std::string_view text) { return text::resolve_terminal(text); });
}

void escapes_on_every_line(benchmark::State& state) {
  const std::string log = testing::sample_log(kBytes, 1);
  std::string coloured;
  for (const std::string_view line : text::split(log, '\n'))
    text::append(coloured, "\x1b[32m", line, "\x1b[0m\r\n");
  measure(state, coloured, [](std::string_view text) { return text::resolve_terminal(text); });
}

void token_estimate(benchmark::State& state) {
  measure(state, testing::sample_mixed(kBytes, 1), text::estimate_tokens);
}

void digest(benchmark::State& state) {
  measure(state, testing::sample_log(kBytes, 1), text::digest);
}

// NOLINTBEGIN(bugprone-throwing-static-initialization)
BENCHMARK(line_scan);
BENCHMARK(escapes_in_plain_text);
BENCHMARK(escapes_on_every_line);
BENCHMARK(token_estimate);
BENCHMARK(digest);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace ctxfold::bench
