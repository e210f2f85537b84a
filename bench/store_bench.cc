// Originals into and out of a store on disk.
#include <benchmark/benchmark.h>

#include "store/retrieval.h"
#include "store/store.h"
#include "testing/samples.h"
#include "testing/scratch.h"
#include "text/digest.h"

namespace ctxfold::bench {
namespace {

class StoreOnDisk {
 public:
  const std::string original = testing::sample_log(50'000, 1);

  std::string put() {
    const store::Entry entry{.hash = text::digest(std::to_string(++entries_)), .tool = "bash"};
    store_.put("bench", entry, original.size(), store::pack(original));
    return entry.hash;
  }

  Lookup get(const std::string& hash) { return store_.get("bench", hash); }

 private:
  testing::Scratch scratch_;
  store::Store store_{scratch_.path() / "store.sqlite",
                      {.max_entries = SIZE_MAX, .max_bytes = SIZE_MAX}};
  size_t entries_ = 0;
};

void store_put(benchmark::State& state) {
  StoreOnDisk disk;
  for ([[maybe_unused]] const auto iteration : state) disk.put();
  state.counters["bytes"] = static_cast<double>(disk.original.size());
}

void store_get(benchmark::State& state) {
  StoreOnDisk disk;
  const std::string hash = disk.put();
  for ([[maybe_unused]] const auto iteration : state) {
    if (disk.get(hash).status != Lookup::Status::kFound) state.SkipWithError("a miss");
  }
  state.counters["bytes"] = static_cast<double>(disk.original.size());
}

// One step of erasing a store that has expired as a whole, which is the longest that a call waits.
void store_sweep_step(benchmark::State& state) {
  testing::Scratch scratch;
  int64_t now = 0;
  store::Store store(scratch.path() / "store.sqlite", {}, [&] { return now; });
  const std::string packed = store::pack(testing::sample_log(50'000, 1));
  for ([[maybe_unused]] const auto iteration : state) {
    if (store.sweep()) continue;
    state.PauseTiming();
    store.atomically([&] {
      for (int i = 0; i < 5000; ++i) store.put("bench", {.hash = std::to_string(i)}, 0, packed);
    });
    now += std::chrono::milliseconds(std::chrono::weeks(1)).count();
    state.ResumeTiming();
  }
  state.counters["bytes"] = 16 * 50'000;  // the originals of one step
}

void retrieve(benchmark::State& state, const Retrieval& request) {
  const std::string original = testing::sample_log(1'000'000, 1);
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(store::read_part(request, {}, original));
  state.counters["bytes"] = static_cast<double>(original.size());
}

void retrieve_range(benchmark::State& state) {
  retrieve(state, {.start_line = 9'000, .end_line = 9'200});
}

void retrieve_query(benchmark::State& state) { retrieve(state, {.query = "connection refused"}); }

// NOLINTBEGIN(bugprone-throwing-static-initialization)
BENCHMARK(store_put)->UseRealTime();  // waiting for the disk counts
BENCHMARK(store_get)->UseRealTime();
BENCHMARK(store_sweep_step)->UseRealTime();
BENCHMARK(retrieve_range);
BENCHMARK(retrieve_query);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace ctxfold::bench
