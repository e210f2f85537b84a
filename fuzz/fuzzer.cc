#include "fuzzer.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "text/digest.h"

namespace ctxfold::fuzz {

void require(bool holds, std::string_view promise, std::source_location where) {
  if (holds) return;
  std::cerr << where.file_name() << ':' << where.line() << ": broken promise: " << promise << '\n';
  std::abort();
}

std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  return line;
}

size_t Choices::below(size_t bound) {
  if (bytes_.empty()) return 0;
  const auto byte = static_cast<unsigned char>(bytes_[0] - '0');
  bytes_.remove_prefix(1);
  return byte % bound;
}

}  // namespace ctxfold::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  for (const std::string& seed : ctxfold::fuzz::seeds())
    std::ofstream(corpus / ctxfold::text::digest(seed), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ctxfold::fuzz::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
