#include "text/glob.h"

#include <algorithm>

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::text {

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
