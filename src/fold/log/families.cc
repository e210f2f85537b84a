#include "fold/log/families.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "text/digest.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostWords = 24;
constexpr size_t kBytesRead = 240;
constexpr uint32_t kFewestUses = 4;
// A word belongs to the frame if the message's commonest word is at most this much more common.
constexpr uint32_t kFrameRatio = 3;

enum WordByte : uint8_t { kSeparates = 1, kVaries = 2 };

constexpr std::array<uint8_t, 256> kWordBytes = [] {
  std::array<uint8_t, 256> roles{};
  for (const char c : std::string_view(" \t\r:=,.()[]|\"")) roles[c] = kSeparates;
  for (const char c : std::string_view("0123456789/\\")) roles[c] = kVaries;
  return roles;
}();

// The hashes of a message's words, without numbers and paths.
class WordHashes {
 public:
  explicit WordHashes(std::string_view message) {
    message = message.substr(0, kBytesRead);
    const auto role = [&](size_t at) { return kWordBytes[static_cast<uint8_t>(message[at])]; };
    for (size_t at = 0; at < message.size() && size_ < kMostWords; ++at) {
      const size_t begin = at;
      uint8_t roles = 0;
      for (; at < message.size() && role(at) != kSeparates; ++at) roles |= role(at);
      if (at == begin || roles != 0) continue;
      const uint64_t hash = text::quick_hash(message.substr(begin, at - begin));
      if (std::ranges::find(all(), hash) == all().end()) hashes_[size_++] = hash;
    }
  }

  std::span<const uint64_t> all() const { return {hashes_.data(), size_}; }

 private:
  std::array<uint64_t, kMostWords> hashes_;
  size_t size_ = 0;
};

}  // namespace

std::vector<uint64_t> family_keys(size_t count,
                                  const std::function<CountedMessage(size_t)>& message_at) {
  // Words that share a counter only make a frame longer, so a table of bounded size will do.
  constexpr size_t kMostCounters = size_t{1} << 18;
  std::vector<uint32_t> counters(std::min(kMostCounters, std::bit_ceil(256 * count)));
  const auto uses = [&](uint64_t word) -> uint32_t& {
    return counters[word & (counters.size() - 1)];
  };
  for (size_t i = 0; i < count; ++i) {
    const CountedMessage message = message_at(i);
    const WordHashes words(message.text);
    for (const uint64_t word : words.all()) uses(word) += message.lines;
  }
  std::vector<uint64_t> keys(count);
  for (size_t i = 0; i < count; ++i) {
    const WordHashes words(message_at(i).text);
    uint32_t most = 0;
    for (const uint64_t word : words.all()) most = std::max(most, uses(word));
    if (most < kFewestUses) continue;
    for (const uint64_t word : words.all()) {
      if (kFrameRatio * uses(word) >= most) keys[i] = std::rotl(keys[i], 7) ^ word;
    }
    // A line that goes on where its like end has something more to say.
    keys[i] += kFrameRatio * uses(words.all().back()) >= most ? 1 : 0;
  }
  return keys;
}

}  // namespace ctxfold::fold
