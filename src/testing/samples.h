// Made-up output of each kind, for property tests and benchmarks.
//
// Each generator returns a little more than `bytes`, and the same text for the same seed on every
// platform. The text is strewn with tracers, "zq1", "zq2" and so on, each once and in order, by
// which a test can follow content into a view.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace ctxfold::testing {

inline constexpr std::string_view kTracerPrefix = "zq";

std::string sample_log(size_t bytes, uint64_t seed);
std::string sample_test_run(size_t bytes, uint64_t seed);
std::string sample_search(size_t bytes, uint64_t seed);
std::string sample_json(size_t bytes, uint64_t seed);
std::string sample_json_line(size_t bytes, uint64_t seed);
std::string sample_ndjson(size_t bytes, uint64_t seed);
std::string sample_csv(size_t bytes, uint64_t seed);
std::string sample_markdown_table(size_t bytes, uint64_t seed);
std::string sample_diff(size_t bytes, uint64_t seed);
std::string sample_html(size_t bytes, uint64_t seed);
std::string sample_python(size_t bytes, uint64_t seed);
std::string sample_typescript(size_t bytes, uint64_t seed);
std::string sample_prose(size_t bytes, uint64_t seed);
std::string sample_mixed(size_t bytes, uint64_t seed);

struct SampleKind {
  std::string_view name;
  std::string_view strategy;  // the one that folds it
  std::string (*generate)(size_t bytes, uint64_t seed);
};

std::span<const SampleKind> sample_kinds();

}  // namespace ctxfold::testing
