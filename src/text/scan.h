// Byte scans that work on 64 bytes at a time, with vector instructions where the processor has
// them.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace ctxfold::text {

inline constexpr size_t kBlockBytes = 64;

// Bit i of each mask describes byte i of a block.
struct ByteClasses {
  uint64_t lower, upper, vowel, digit, space, newline;
  uint64_t quote;     // ASCII marks that close-set data is full of: " ' , :
  uint64_t ascii;     // everything below 0x80
  uint64_t control;   // below 0x20, apart from tabs and line ends
  uint64_t repeated;  // equal to the byte before it in the block
  uint64_t lead_two;  // starts a two-byte character
  uint64_t lead_cjk;  // starts a character from U+3000 to U+DFFF
  uint64_t lead_any;  // starts any character beyond ASCII
  bool operator==(const ByteClasses&) const = default;
};

// Each function reads exactly kBlockBytes bytes.
struct Scanner {
  uint64_t (*newlines)(const char* block);
  uint64_t (*terminal_controls)(const char* block);  // escape, carriage return and backspace
  ByteClasses (*classes)(const char* block);
};

const Scanner& portable_scanner();
// The fastest scanner that this processor can run. Its results equal the portable one's.
const Scanner& best_scanner();

// Calls visit(block, offset, valid) until it returns false. A short last block is padded with
// zeros, and `valid` masks the real bytes.
template <typename Visit>
void for_each_block(std::string_view text, Visit visit) {
  size_t offset = 0;
  for (; offset + kBlockBytes <= text.size(); offset += kBlockBytes) {
    if (!visit(text.data() + offset, offset, ~uint64_t{0})) return;
  }
  if (offset == text.size()) return;
  std::array<char, kBlockBytes> last{};
  std::memcpy(last.data(), text.data() + offset, text.size() - offset);
  visit(last.data(), offset, (uint64_t{1} << (text.size() - offset)) - 1);
}

}  // namespace ctxfold::text
