#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::text {

// The distinctive words of a request, for judging which lines bear on it. Matching ignores case.
// A term matches where a word, or a part of a camelCase or snake_case name, starts with it.
// Chinese and Japanese are matched by pairs of characters.
class Query {
 public:
  static constexpr size_t kMostTerms = 64;

  Query() = default;
  explicit Query(std::string_view request);

  bool empty() const { return terms_.empty(); }
  const std::vector<std::string>& terms() const { return terms_; }

  // Bit i is set if term i occurs in `text`.
  uint64_t hits(std::string_view text) const;

 private:
  void add(std::string term);

  std::vector<std::string> terms_;
  // Every term has two bytes or more, and these rule out nearly all places without a branch.
  std::array<std::array<uint64_t, 256>, 2> terms_by_byte_{};
};

// Which of some texts, given their hits(), match a term that is rare among them. A term that more
// than `most_matches` texts hold does not tell them apart.
std::vector<bool> telling_matches(const std::vector<uint64_t>& hits, size_t most_matches);

}  // namespace ctxfold::text
