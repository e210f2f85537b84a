// Scans of 64 bytes at a time, with the vector instructions that every processor of its kind has.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace ctxfold::text {

// Bit i of each mask that it gives describes byte i.
class Block {
 public:
  static constexpr size_t kBytes = 64;

  // The start of `text`, padded with zeros.
  explicit Block(std::string_view text) {
    std::array<char, kBytes> padded;
    const char* bytes = text.data();
    if (text.size() < kBytes) [[unlikely]] {
      padded = {};
      text.copy(padded.data(), kBytes);
      bytes = padded.data();
    }
    parts_ = {part_at(bytes), part_at(bytes + 16), part_at(bytes + 32), part_at(bytes + 48)};
  }

  template <typename... Bytes>
  uint64_t any_of(Bytes... bytes) const {
    return where([&](size_t i) { return ((parts_[i] == static_cast<uint8_t>(bytes)) | ...); });
  }

  // `letters` are in lower case.
  template <typename... Letters>
  uint64_t any_letter_of(Letters... letters) const {
    return where(
        [&](size_t i) { return (((parts_[i] | 0x20) == static_cast<uint8_t>(letters)) | ...); });
  }

  uint64_t between(uint8_t first, uint8_t last) const {
    return where([&](size_t i) { return parts_[i] - first <= static_cast<uint8_t>(last - first); });
  }

  uint64_t same_as(const Block& other) const {
    return where([&](size_t i) { return parts_[i] == other.parts_[i]; });
  }

 private:
  using Part = uint8_t __attribute__((vector_size(16)));

  static Part part_at(const char* bytes) {
    Part part;
    std::memcpy(&part, bytes, sizeof part);
    return part;
  }

  template <typename Test>
  static uint64_t where(Test test) {
    return bits_of(test(0)) | bits_of(test(1)) << 16 | bits_of(test(2)) << 32 |
           bits_of(test(3)) << 48;
  }

  // A comparison sets all bits of a byte, or none.
  template <typename Comparison>
  static uint64_t bits_of(Comparison bytes) {
#if defined(__SSE2__)
    return static_cast<uint64_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(bytes)));
#else
    // Each byte keeps the bit of its place, and the product adds them up in its top byte.
    const auto gather = [](uint64_t half) {
      return (half & 0x8040201008040201) * 0x0101010101010101 >> 56;
    };
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2> >(bytes);
    return gather(low) | gather(high) << 8;
#endif
  }

  std::array<Part, kBytes / sizeof(Part)> parts_{};
};

}  // namespace ctxfold::text
