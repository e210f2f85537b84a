#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace ctxfold::text {

inline constexpr size_t kDigestLength = 24;

// 24 hex digits of the content's BLAKE2b digest.
std::string digest(std::string_view content);
// One digest of several fields; moving bytes from one field to the next changes it.
std::string digest_of_fields(std::initializer_list<std::string_view> fields);
bool is_digest(std::string_view text);

// The name of an original: 79 bits of its digest, still as 24 hex digits, but only the first is a
// letter. Most tokenizers read decimal digits in threes, so a marker takes six tokens fewer, and
// the letter keeps a model from passing it as a number.
std::string name_from(std::string_view digest);

// A fast key for tables in memory. It is never stored and never stands in for a comparison that a
// promise rests on.
uint64_t quick_hash(std::string_view content, uint64_t seed = 0);

}  // namespace ctxfold::text
