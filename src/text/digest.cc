#include "text/digest.h"

#include <sodium.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "text/strings.h"

namespace ctxfold::text {
namespace {

class Blake2b {
 public:
  Blake2b() {
    // This picks the vector implementation; the portable one runs if it fails.
    [[maybe_unused]] static const int status = sodium_init();
    crypto_generichash_init(&state_, nullptr, 0, crypto_generichash_BYTES_MIN);
  }

  void add(std::string_view bytes) {
    crypto_generichash_update(&state_, reinterpret_cast<const unsigned char*>(bytes.data()),
                              bytes.size());
  }

  std::string hex() {
    std::array<unsigned char, crypto_generichash_BYTES_MIN> sum{};
    crypto_generichash_final(&state_, sum.data(), sum.size());
    std::array<char, kDigestLength + 1> digits{};
    return sodium_bin2hex(digits.data(), digits.size(), sum.data(), kDigestLength / 2);
  }

 private:
  crypto_generichash_state state_{};
};

}  // namespace

std::string digest(std::string_view content) {
  Blake2b sum;
  sum.add(content);
  return sum.hex();
}

std::string digest_of_fields(std::initializer_list<std::string_view> fields) {
  Blake2b sum;
  for (const std::string_view field : fields) {
    sum.add(concat(field.size(), ':'));
    sum.add(field);
  }
  return sum.hex();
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
