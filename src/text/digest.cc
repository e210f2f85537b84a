#include "text/digest.h"

#include <blake2.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <charconv>

#include "text/strings.h"

namespace ctxfold::text {
namespace {

// Of the parts, one after the other.
std::string digest_of_parts(std::initializer_list<std::string_view> parts, bool with_sizes) {
  constexpr size_t kSumBytes = 16;  // an input of the hash, so stored digests depend on it
  blake2b_state state{};
  blake2b_init(&state, kSumBytes);
  const auto add = [&](std::string_view bytes) {
    blake2b_update(&state, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  };
  for (const std::string_view part : parts) {
    if (with_sizes) add(concat(part.size(), ':'));
    add(part);
  }
  std::array<uint8_t, kSumBytes> sum{};
  blake2b_final(&state, sum.data(), sum.size());
  return boost::algorithm::hex_lower(std::string(sum.begin(), sum.begin() + kDigestLength / 2));
}

}  // namespace

std::string digest(std::string_view content) { return digest_of_parts({content}, false); }

std::string digest_of_fields(std::initializer_list<std::string_view> fields) {
  return digest_of_parts(fields, true);
}

bool is_digest(std::string_view text) {
  return text.size() == kDigestLength &&
         std::ranges::all_of(text, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); });
}

std::string name_from(std::string_view digest) {
  constexpr size_t kHalf = kDigestLength / 2;
  std::string name(kDigestLength, '0');
  for (const size_t begin : {size_t{0}, kHalf}) {
    uint64_t bits = 0;
    std::from_chars(digest.data() + begin, digest.data() + begin + kHalf, bits, 16);
    for (size_t at = begin + kHalf; at-- > begin; bits /= 10)
      name[at] = static_cast<char>(at == 0 ? 'a' + bits % 6 : '0' + bits % 10);
  }
  return name;
}

uint64_t quick_hash(std::string_view content, uint64_t seed) {
  return XXH3_64bits_withSeed(content.data(), content.size(), seed);
}

}  // namespace ctxfold::text
