#include "text/strings.h"

#include <charconv>

#include "text/utf8.h"

namespace ctxfold::text {

std::optional<size_t> consume_number(std::string_view& s) {
  size_t value = 0;
  const auto [end, error] = std::from_chars(s.data(), s.data() + s.size(), value);
  if (error != std::errc{}) return std::nullopt;
  s.remove_prefix(static_cast<size_t>(end - s.data()));
  return value;
}

bool is_one_of(std::string_view word, std::string_view list) {
  if (word.empty() || contains(word, " ")) return false;
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::string lowercase(std::string_view s) {
  std::string out(s);
  for (char& c : out) c = to_lower(c);
  return out;
}

std::vector<std::string_view> split(std::string_view s, char separator) {
  std::vector<std::string_view> parts;
  for (size_t at = s.find(separator); at != std::string_view::npos; at = s.find(separator)) {
    parts.push_back(s.substr(0, at));
    s.remove_prefix(at + 1);
  }
  parts.push_back(s);
  return parts;
}

// fnmatch would give brackets and backslashes a meaning that users' rules do not have.
bool glob_matches(std::string_view pattern, std::string_view text) {
  bool starred = false;
  std::string_view after_star;
  std::string_view retry;
  while (!text.empty()) {
    if (consume(pattern, "*")) {
      starred = true;
      after_star = pattern;
      retry = text;
    } else if (consume(pattern, "?")) {
      consume_character(text);
    } else if (!pattern.empty() && to_lower(pattern[0]) == to_lower(text[0])) {
      pattern.remove_prefix(1);
      text.remove_prefix(1);
    } else if (starred) {
      consume_character(retry);
      pattern = after_star;
      text = retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return glob_matches(pattern, text); });
}

}  // namespace ctxfold::text
