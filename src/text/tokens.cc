#include "text/tokens.h"

#include <algorithm>
#include <bit>

#include "text/scan.h"

namespace ctxfold::text {
namespace {

// How many bytes before it a byte's cost can depend on.
constexpr size_t kLookBehind = 7;

// Hundredths of a token in one block. o200k_base first splits text into words, groups of up to
// three digits, runs of punctuation and white space, so the estimate counts those and what makes
// them split further. The weights are a least-squares fit to exact counts of real tool output.
// Only the bytes in `counted` are charged for.
[[gnu::always_inline]] inline int64_t block_cost(std::string_view text, uint64_t counted) {
  const auto count = [counted](uint64_t mask) -> int64_t { return std::popcount(mask & counted); };
  const auto starts = [](uint64_t mask) { return mask & ~(mask << 1); };
  const auto fourth_on = [](uint64_t mask) { return mask & mask << 1 & mask << 2 & mask << 3; };

  const Block bytes(text);
  const uint64_t lower = bytes.between('a', 'z');
  const uint64_t upper = bytes.between('A', 'Z');
  const uint64_t digit = bytes.between('0', '9');
  const uint64_t space = bytes.any_of(' ', '\t');
  const uint64_t newline = bytes.any_of('\n', '\r');
  const uint64_t control = bytes.between(0x00, 0x1F) & ~(space | newline);
  const uint64_t quote = bytes.any_of('"', '\'', ',', ':');  // close-set data is full of these
  const uint64_t letter = lower | upper;
  const uint64_t consonant = letter & ~bytes.any_letter_of('a', 'e', 'i', 'o', 'u');
  const uint64_t mark = bytes.between('!', 0x7F) & ~(letter | digit);
  const uint64_t further_mark = mark & (mark & ~bytes.same_as(Block(text.substr(1)))) << 1;
  const uint64_t word = starts(letter);
  const uint64_t long_word = fourth_on(lower);
  const uint64_t long_number = fourth_on(digit);
  // The first bytes of characters beyond ASCII.
  const uint64_t wide = bytes.between(0xC0, 0xFF);
  const uint64_t two_bytes = wide == 0 ? 0 : bytes.between(0xC0, 0xDF);
  const uint64_t cjk = wide == 0 ? 0 : bytes.between(0xE3, 0xED);

  return 95 * count(word) + 9 * count(word & space << 1) + 48 * count(word & digit << 1) -
         41 * count(word & (starts(mark) & ~(space << 1)) << 1) +  // a lone mark joins its word
         109 * count(upper & lower << 1) + 17 * count(upper & upper << 1) - 9 * count(long_word) +
         38 * count(long_word & long_word << 4) +
         33 * count(consonant & consonant << 1 & consonant << 2) + 109 * count(starts(digit)) +
         138 * count(digit & space << 1) + 72 * count(starts(long_number)) +
         23 * count(long_number & digit << 4) + 96 * count(starts(mark)) +
         15 * count(further_mark & ~quote) + 10 * count(further_mark & quote) +
         100 * count(space & starts(space) << 1) + 144 * count(newline & ~((newline | mark) << 1)) +
         64 * count(control) + 26 * count(two_bytes) + 73 * count(cjk) +
         24 * count(wide & ~(two_bytes | cjk));
}

// The choice is made at load time, before ThreadSanitizer has started.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
__attribute__((target_clones("arch=x86-64-v3", "popcnt", "default"), flatten))
#endif
int64_t text_cost(std::string_view text) {
  int64_t hundredths = 0;
  // Each block starts within the one before, so that runs cross their boundary.
  for (size_t done = 0; done < text.size();) {
    const size_t overlap = std::min(done, kLookBehind);
    const std::string_view rest = text.substr(done - overlap);
    const size_t size = std::min(rest.size(), Block::kBytes);
    hundredths += block_cost(rest, ~uint64_t{0} >> (Block::kBytes - size) >> overlap << overlap);
    done += size - overlap;
  }
  return hundredths;
}

}  // namespace

size_t estimate_tokens(std::string_view text) {
  // This bounds long runs of one character, which cost nothing above.
  constexpr size_t kLongestToken = 64;
  const auto fitted = static_cast<size_t>(std::max<int64_t>(text_cost(text) + 50, 0) / 100);
  return std::max(fitted, (text.size() + kLongestToken - 1) / kLongestToken);
}

}  // namespace ctxfold::text
