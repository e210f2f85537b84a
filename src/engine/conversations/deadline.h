#pragma once

#include <chrono>
#include <cstdint>

namespace ctxfold::engine {

class Deadline {
 public:
  // 0: there is none.
  explicit Deadline(int64_t limit_ms) : limit_(limit_ms) {}

  bool has_passed() const {
    return limit_.count() > 0 && std::chrono::steady_clock::now() - start_ >= limit_;
  }

 private:
  std::chrono::milliseconds limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ctxfold::engine
