// Each input through the pipeline, at one size and at ten times that.
#include <benchmark/benchmark.h>

#include <ctime>

#include "fold/pipeline.h"
#include "inputs.h"
#include "text/strings.h"

namespace ctxfold::bench {
namespace {

constexpr int kGrowth = 10;

// The sizes take turns, because a shared processor changes its speed from one second to the next.
void fold_input(benchmark::State& state, const Input& input) {
  const std::string small = input.generate(static_cast<size_t>(input.bytes), 1);
  const std::string large = input.generate(static_cast<size_t>(kGrowth * input.bytes), 1);
  const fold::Request request{.query = text::Query("why is the parcel zq77 late")};
  fold::Outcome outcome;
  const auto milliseconds = [&](const std::string& output, int times) {
    const std::clock_t start = std::clock();
    for (int i = 0; i < times; ++i) outcome = fold::Pipeline().fold(output, request);
    return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / times;
  };
  double small_ms = 0;
  double large_ms = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    small_ms += milliseconds(small, kGrowth);
    large_ms += milliseconds(large, 1);
  }
  state.counters["large_ms"] = {large_ms, benchmark::Counter::kAvgIterations};
  state.counters["growth"] = large_ms / small_ms;
  state.counters["bytes"] = static_cast<double>(large.size());
  // Passing an input through is quick, and must not be taken for folding it.
  state.SetLabel(outcome.folded() ? "" : std::string(outcome.reason));
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
[[maybe_unused]] const bool registered = [] {
  for (const Input& input : inputs()) {
    benchmark::RegisterBenchmark(text::concat("fold/", input.name).c_str(), fold_input, input);
  }
  return true;
}();

}  // namespace
}  // namespace ctxfold::bench
