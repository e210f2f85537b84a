#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "text/strings.h"

namespace ctxfold::text {

// A fixed vocabulary with a meaning for each word. Look-ups ignore case and copy nothing, and most
// misses cost one array read.
template <typename Meaning>
class WordTable {
 public:
  // Each group is a meaning and its lower-case words, separated by spaces, in static storage.
  WordTable(std::initializer_list<std::pair<Meaning, std::string_view>> groups) {
    for (const auto& [meaning, words] : groups) {
      for (const std::string_view word : split(words, ' ')) {
        uint16_t& first = first_[bucket(word)];
        entries_.push_back({word, meaning, first});
        first = static_cast<uint16_t>(entries_.size());
      }
    }
  }

  const Meaning* find(std::string_view word) const {
    if (word.empty()) return nullptr;
    for (size_t next = first_[bucket(word)]; next != 0; next = entries_[next - 1].next) {
      const Entry& entry = entries_[next - 1];
      if (entry.word.size() == word.size() && starts_without_case(word, entry.word))
        return &entry.meaning;
    }
    return nullptr;
  }

  bool means(std::string_view word, Meaning meaning) const {
    const Meaning* found = find(word);
    return found != nullptr && *found == meaning;
  }

 private:
  static constexpr size_t kBuckets = 4096;

  static size_t bucket(std::string_view word) {
    const auto letter = [](char c) { return static_cast<size_t>(c & 0x1F); };
    return ((letter(word.front()) * 32 + letter(word.back())) * 13 + word.size() * 331) % kBuckets;
  }

  struct Entry {
    std::string_view word;
    Meaning meaning;
    uint16_t next;
  };
  std::array<uint16_t, kBuckets> first_{};
  std::vector<Entry> entries_;
};

}  // namespace ctxfold::text
