// Each input through the pipeline, at one size and at ten times that.
#include <benchmark/benchmark.h>

#include "fold/pipeline.h"
#include "inputs.h"
#include "text/strings.h"

namespace ctxfold::bench {
namespace {

void fold_input(benchmark::State& state, const Input& input) {
  const std::string output = input.generate(static_cast<size_t>(state.range()), 1);
  const fold::Request request{.query = text::Query("why is the parcel zq77 late")};
  fold::Outcome outcome;
  for ([[maybe_unused]] const auto iteration : state)
    outcome = fold::Pipeline().fold(output, request);
  state.counters["bytes"] = static_cast<double>(output.size());
  // Passing an input through is quick, and must not be taken for folding it.
  state.SetLabel(outcome.folded() ? "" : std::string(outcome.reason));
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
[[maybe_unused]] const bool registered = [] {
  for (const Input& input : inputs()) {
    benchmark::RegisterBenchmark(text::concat("fold/", input.name).c_str(), fold_input, input)
        ->Arg(input.bytes)
        ->Arg(10 * input.bytes);
  }
  return true;
}();

}  // namespace
}  // namespace ctxfold::bench
