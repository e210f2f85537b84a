#include "text/utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

#include "text/strings.h"

namespace ctxfold::text {
namespace {

constexpr size_t kMostContinuations = 3;

constexpr bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

}  // namespace

char32_t consume_character(std::string_view& text) {
  utf8proc_int32_t character = static_cast<unsigned char>(text[0]);
  const auto length =
      is_ascii(text[0]) ? 1 : utf8proc_iterate(bytes_of(text), std::ssize(text), &character);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? static_cast<char32_t>(character) : U'\uFFFD';
}

bool is_valid_utf8(std::string_view text) {
  while (true) {
    text = {std::ranges::find_if_not(text, is_ascii), text.end()};
    if (text.empty()) return true;
    const size_t before = text.size();
    consume_character(text);
    if (before - text.size() == 1) return false;
  }
}

std::string to_valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::string_view before = text;
    const bool replaced = consume_character(text) == U'\uFFFD';
    valid += replaced ? "\uFFFD" : before.substr(0, before.size() - text.size());
  }
  return valid;
}

size_t count_characters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) consume_character(text);
  return count;
}

std::string_view first_bytes(std::string_view text, size_t bytes) {
  if (bytes >= text.size()) return text;
  size_t end = bytes;
  while (end > 0 && bytes - end < kMostContinuations && is_continuation(text[end])) --end;
  return text.substr(0, end);
}

std::string_view last_bytes(std::string_view text, size_t bytes) {
  if (bytes >= text.size()) return text;
  text.remove_prefix(text.size() - bytes);
  for (size_t i = 0; i < kMostContinuations && !text.empty() && is_continuation(text[0]); ++i)
    text.remove_prefix(1);
  return text;
}

std::string_view first_characters(std::string_view text, size_t count) {
  if (count >= text.size()) return text;
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) consume_character(rest);
  return text.substr(0, text.size() - rest.size());
}

std::string abbreviate(std::string_view text, size_t bytes) {
  return text.size() <= bytes ? std::string(text) : concat(first_bytes(text, bytes), "…");
}

bool is_unspaced_script(char32_t character) {
  return (character >= 0x3040 && character <= 0x9FFF) ||
         (character >= 0xF900 && character <= 0xFAFF) ||
         (character >= 0x20000 && character <= 0x3FFFF);
}

std::string fold_case(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_ascii(c); })) return lowercase(text);
  utf8proc_uint8_t* folded = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                                      UTF8PROC_CASEFOLD);  // NOLINT
  const auto length = utf8proc_map(bytes_of(text), std::ssize(text), &folded, options);
  if (length < 0) return lowercase(text);
  std::string result(reinterpret_cast<const char*>(folded), static_cast<size_t>(length));
  std::free(folded);
  return result;
}

std::string_view without_bom(std::string_view text) {
  consume(text, "\xEF\xBB\xBF");
  return text;
}

}  // namespace ctxfold::text
