// Small helpers for ASCII text, shared by every parser here.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ctxfold::text {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_letter(char c) { return is_lower(c) || is_upper(c); }
constexpr bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c + ('a' - 'A')) : c; }

constexpr std::string_view trim_left(std::string_view s) {
  while (!s.empty() && is_space(s.front())) s.remove_prefix(1);
  return s;
}
constexpr std::string_view trim_right(std::string_view s) {
  while (!s.empty() && is_space(s.back())) s.remove_suffix(1);
  return s;
}
constexpr std::string_view trim(std::string_view s) { return trim_left(trim_right(s)); }
constexpr bool is_blank(std::string_view s) { return trim_left(s).empty(); }
constexpr size_t indent_of(std::string_view s) { return s.size() - trim_left(s).size(); }
constexpr bool contains(std::string_view s, std::string_view part) {
  return s.find(part) != std::string_view::npos;
}

// Whether `s` starts with `start`, which is in lower case, in any case.
constexpr bool starts_without_case(std::string_view s, std::string_view start) {
  return std::ranges::equal(s.substr(0, start.size()), start, {}, to_lower);
}

// Removes `prefix` from the front of `s` if it is there.
constexpr bool consume(std::string_view& s, std::string_view prefix) {
  if (!s.starts_with(prefix)) return false;
  s.remove_prefix(prefix.size());
  return true;
}

using Phrases = std::initializer_list<std::string_view>;

inline bool starts_with_any(std::string_view text, Phrases phrases) {
  return !text.empty() && std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return phrase[0] == text[0] && text.starts_with(phrase);  // the first test spares a call
  });
}

inline bool contains_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return contains(text, phrase); });
}

// The letters that `text` starts with.
inline std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_letter)};
}

// Removes the decimal number at the front of `s`, if there is one and it fits.
std::optional<size_t> consume_number(std::string_view& s);

// Whether `word` is in a list of words separated by single spaces.
bool is_one_of(std::string_view word, std::string_view list);

// Matches all of `text`, ignoring case. `*` is any sequence, slashes too, and `?` one character.
bool glob_matches(std::string_view pattern, std::string_view text);
bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text);

std::string lowercase(std::string_view s);
std::vector<std::string_view> split(std::string_view s, char separator);

// Appends strings, characters and integers.
template <typename... Parts>
void append(std::string& out, const Parts&... parts) {
  const auto add = [&out]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      out += std::to_string(part);
    } else {
      out += part;
    }
  };
  (add(parts), ...);
}

template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string out;
  append(out, parts...);
  return out;
}

std::string join(auto&& texts, std::string_view separator) {
  std::string out;
  for (const auto& text : texts) append(out, out.empty() ? "" : separator, text);
  return out;
}

// "1 line", "2 lines". `plural` is for nouns that do not just take an s.
std::string counted(std::integral auto count, std::string_view noun, std::string_view plural = {}) {
  if (count == 1) return concat("1 ", noun);
  return plural.empty() ? concat(count, ' ', noun, 's') : concat(count, ' ', plural);
}

}  // namespace ctxfold::text
