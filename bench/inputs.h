// What the benchmarks fold: each kind of sample, and shapes that tempt a parser to go over its
// input more than once.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::bench {

struct Input {
  std::string_view name;
  std::function<std::string(size_t bytes, uint64_t seed)> generate;  // a little more than `bytes`
  // Ten times this is still within every parser's limit, so both sizes take the same path.
  int64_t bytes = 100'000;
};

std::vector<Input> inputs();

}  // namespace ctxfold::bench
