// Reads the formats in which tools print search results.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "fold/document.h"

namespace ctxfold::fold {

enum class SearchFormat {
  kNumbered,    // path:12:text, with context as path-12-text
  kUnnumbered,  // path:text
  kHeaded,      // a path, then 12:text (ripgrep) or "Line 12: text" (the hosts)
  kFileList,    // a path on each line; `path` is its folder and `text` its name
};

struct Match {
  std::string_view path;
  std::string_view number;
  char separator = ':';  // '-' for a line of context
  std::string_view text;
  bool operator==(const Match&) const = default;
};

struct SearchLine {
  enum class Role { kMatch, kLayout, kOther };  // layout: a heading or a blank line between matches
  Role role = Role::kOther;
  Match match;
};

struct SearchResults {
  SearchFormat format;
  std::vector<SearchLine> lines;  // one for each line of the document
  // Some lines spell their path from this folder on and others from within it, as one host's
  // lines of context and of matches do. No `path` includes it.
  std::string_view root;
};

std::optional<SearchResults> parse_search_results(const Document& document);

// Reads "12:text" or "12-text".
std::optional<Match> parse_numbered_text(std::string_view path, std::string_view line);

}  // namespace ctxfold::fold
