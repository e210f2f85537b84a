// What the fuzzers share. Each defines seeds() and check().
#pragma once

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::fuzz {

// Inputs to start from. They are written into the corpus folder before a run.
std::vector<std::string> seeds();

void check(std::string_view input);

// Stops the fuzzer, which saves the input, unless the promise holds.
void require(bool holds, std::string_view promise,
             std::source_location where = std::source_location::current());

// Removes the first line of `input` and returns it without its newline.
std::string_view take_line(std::string_view& input);

// Reads decisions from some bytes of the input, so that the fuzzer can steer each on its own.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  // The digit "0" chooses 0, as do all decisions after the last byte. `bound` is at most 256.
  size_t below(size_t bound);
  bool flag() { return below(2) == 1; }
  std::string_view rest() const { return bytes_; }

 private:
  std::string_view bytes_;
};

inline constexpr std::string_view kMemoryStore = R"({"storage": {"kind": "memory"}})";

}  // namespace ctxfold::fuzz
