#include "text/scan.h"

#include "text/strings.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace ctxfold::text {
namespace {

template <typename Test>
uint64_t mask_where(const char* block, Test test) {
  uint64_t mask = 0;
  for (size_t i = 0; i < kBlockBytes; ++i) mask |= uint64_t{test(block[i])} << i;
  return mask;
}

uint64_t portable_newlines(const char* block) {
  return mask_where(block, [](char c) { return c == '\n'; });
}

uint64_t portable_controls(const char* block) {
  return mask_where(block, [](char c) { return c == '\x1b' || c == '\r' || c == '\b'; });
}

ByteClasses portable_classes(const char* block) {
  ByteClasses is{};
  for (size_t i = 0; i < kBlockBytes; ++i) {
    const char c = block[i];
    const auto byte = static_cast<unsigned char>(c);
    const auto mark = [i](uint64_t& mask, bool holds) { mask |= uint64_t{holds} << i; };
    const char small = to_lower(c);
    mark(is.lower, is_lower(c));
    mark(is.upper, is_upper(c));
    mark(is.vowel, small == 'a' || small == 'e' || small == 'i' || small == 'o' || small == 'u');
    mark(is.digit, is_digit(c));
    mark(is.space, c == ' ' || c == '\t');
    mark(is.newline, c == '\n' || c == '\r');
    mark(is.quote, c == '"' || c == '\'' || c == ',' || c == ':');
    mark(is.ascii, byte < 0x80);
    mark(is.control, byte < 0x20 && c != '\t' && c != '\n' && c != '\r');
    mark(is.repeated, i > 0 && c == block[i - 1]);
    mark(is.lead_two, byte >= 0xC0 && byte <= 0xDF);
    mark(is.lead_cjk, byte >= 0xE3 && byte <= 0xED);
    mark(is.lead_any, byte >= 0xC0);
  }
  return is;
}

#if defined(__x86_64__)
#define CTXFOLD_VECTOR __attribute__((target("avx2")))

class VectorBlock {
 public:
  CTXFOLD_VECTOR explicit VectorBlock(const char* block)
      : low_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(block))),
        high_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(block + 32))) {}

  template <typename... Bytes>
  CTXFOLD_VECTOR uint64_t any_of(Bytes... bytes) const {
    return mask((_mm256_cmpeq_epi8(low_, _mm256_set1_epi8(bytes)) | ...),
                (_mm256_cmpeq_epi8(high_, _mm256_set1_epi8(bytes)) | ...));
  }

  CTXFOLD_VECTOR uint64_t between(unsigned char first, unsigned char last) const {
    const __m256i base = _mm256_set1_epi8(static_cast<char>(first));
    const __m256i width = _mm256_set1_epi8(static_cast<char>(last - first));
    const __m256i low = _mm256_sub_epi8(low_, base);
    const __m256i high = _mm256_sub_epi8(high_, base);
    return mask(_mm256_cmpeq_epi8(_mm256_min_epu8(low, width), low),
                _mm256_cmpeq_epi8(_mm256_min_epu8(high, width), high));
  }

  CTXFOLD_VECTOR uint64_t repeated() const {
    const __m256i low = _mm256_alignr_epi8(low_, _mm256_permute2x128_si256(low_, low_, 0x08), 15);
    const __m256i high =
        _mm256_alignr_epi8(high_, _mm256_permute2x128_si256(low_, high_, 0x21), 15);
    return mask(_mm256_cmpeq_epi8(low_, low), _mm256_cmpeq_epi8(high_, high)) & ~uint64_t{1};
  }

 private:
  CTXFOLD_VECTOR static uint64_t mask(__m256i low, __m256i high) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(low)) |
           uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(high))} << 32;
  }

  __m256i low_, high_;
};

bool has_vectors() { return __builtin_cpu_supports("avx2"); }

#elif defined(__aarch64__)
#define CTXFOLD_VECTOR

// Byte 4i + k of the block is lane i of vector k, which lets shifts gather the masks.
class VectorBlock {
 public:
  explicit VectorBlock(const char* block)
      : bytes_(vld4q_u8(reinterpret_cast<const uint8_t*>(block))) {}

  template <typename... Bytes>
  uint64_t any_of(Bytes... bytes) const {
    return where([=](uint8x16_t lanes) { return (vceqq_u8(lanes, vdupq_n_u8(bytes)) | ...); });
  }

  uint64_t between(unsigned char first, unsigned char last) const {
    return where([=](uint8x16_t lanes) {
      return vcleq_u8(vsubq_u8(lanes, vdupq_n_u8(first)), vdupq_n_u8(last - first));
    });
  }

  uint64_t repeated() const {
    const auto& [a, b, c, d] = bytes_.val;
    return mask(vceqq_u8(a, vextq_u8(d, d, 15)), vceqq_u8(b, a), vceqq_u8(c, b), vceqq_u8(d, c)) &
           ~uint64_t{1};
  }

 private:
  template <typename Test>
  uint64_t where(Test test) const {
    return mask(test(bytes_.val[0]), test(bytes_.val[1]), test(bytes_.val[2]), test(bytes_.val[3]));
  }

  static uint64_t mask(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d) {
    const uint8x16_t high = vsriq_n_u8(vsriq_n_u8(d, c, 1), vsriq_n_u8(b, a, 1), 2);
    const uint8x8_t bits = vshrn_n_u16(vreinterpretq_u16_u8(vsriq_n_u8(high, high, 4)), 4);
    return vget_lane_u64(vreinterpret_u64_u8(bits), 0);
  }

  uint8x16x4_t bytes_;
};

bool has_vectors() { return true; }
#endif

#ifdef CTXFOLD_VECTOR
CTXFOLD_VECTOR uint64_t vector_newlines(const char* block) {
  return VectorBlock(block).any_of('\n');
}

CTXFOLD_VECTOR uint64_t vector_controls(const char* block) {
  return VectorBlock(block).any_of('\x1b', '\r', '\b');
}

CTXFOLD_VECTOR ByteClasses vector_classes(const char* block) {
  const VectorBlock bytes(block);
  ByteClasses is{};
  is.lower = bytes.between('a', 'z');
  is.upper = bytes.between('A', 'Z');
  is.vowel = bytes.any_of('a', 'e', 'i', 'o', 'u', 'A', 'E', 'I', 'O', 'U');
  is.digit = bytes.between('0', '9');
  is.space = bytes.any_of(' ', '\t');
  is.newline = bytes.any_of('\n', '\r');
  is.quote = bytes.any_of('"', '\'', ',', ':');
  is.ascii = bytes.between(0x00, 0x7F);
  is.control = bytes.between(0x00, 0x1F) & ~is.space & ~is.newline;
  is.repeated = bytes.repeated();
  is.lead_two = bytes.between(0xC0, 0xDF);
  is.lead_cjk = bytes.between(0xE3, 0xED);
  is.lead_any = bytes.between(0xC0, 0xFF);
  return is;
}
#endif

}  // namespace

const Scanner& portable_scanner() {
  static constexpr Scanner kPortable{portable_newlines, portable_controls, portable_classes};
  return kPortable;
}

const Scanner& best_scanner() {
#ifdef CTXFOLD_VECTOR
  static constexpr Scanner kVector{vector_newlines, vector_controls, vector_classes};
  if (has_vectors()) return kVector;
#endif
  return portable_scanner();
}

}  // namespace ctxfold::text
