#include "fold/search/matches.h"

#include <algorithm>
#include <utility>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using Role = SearchLine::Role;

constexpr size_t kLongestPath = 400;
constexpr size_t kFewestMatches = 5;

bool looks_like_path(std::string_view path) {
  if (path.empty() || path.size() > kLongestPath || text::is_space(path[0]) ||
      text::is_space(path.back()))
    return false;
  const size_t slash = std::min(path.find('/'), path.find('\\'));
  const bool has_folder = slash != std::string_view::npos;
  // Spaces are rare in paths, and never come before the first folder.
  const size_t space = path.find(' ');
  if (space < slash) return false;
  if (path.find_first_of("\t\"'`<>|={};,") != std::string_view::npos || text::contains(path, "://"))
    return false;
  if (space != std::string_view::npos) return std::ranges::count(path, ' ') <= 3;
  return (has_folder || text::contains(path, ".") || path.ends_with("file")) &&
         std::ranges::any_of(path, text::is_letter) && path[0] != '[';
}

// The colon that ends a path, which is not that of a Windows drive.
size_t path_end(std::string_view line) {
  const bool has_drive = line.size() > 2 && line[1] == ':' && (line[2] == '\\' || line[2] == '/');
  return line.substr(0, kLongestPath).find(':', has_drive ? 2 : 0);
}

// Whether a colon stands between hours and minutes, or between a year and the hour after it.
bool is_within_time(std::string_view line, size_t colon) {
  const auto has_two_digits = [&](size_t at) {
    return at + 1 < line.size() && text::is_digit(line[at]) && text::is_digit(line[at + 1]);
  };
  if (colon < 2 || !has_two_digits(colon - 2) || !has_two_digits(colon + 1)) return false;
  const std::string_view after = line.substr(colon + 3);
  return after.starts_with(' ') || (after.starts_with(':') && has_two_digits(colon + 4));
}

std::optional<Match> parse_context(std::string_view line, std::string_view path) {
  if (path.empty() || !text::consume(line, path) || !text::consume(line, "-")) return std::nullopt;
  const auto match = parse_numbered_text(path, line);
  return match && match->separator == '-' ? match : std::nullopt;
}

std::optional<Match> parse_numbered(std::string_view line) {
  const size_t end = path_end(line);
  if (end == std::string_view::npos) return std::nullopt;
  const auto match = parse_numbered_text(line.substr(0, end), line.substr(end + 1));
  return match && match->separator == ':' && !is_within_time(line, end) &&
                 looks_like_path(match->path)
             ? match
             : std::nullopt;
}

std::optional<Match> parse_unnumbered(std::string_view line) {
  const size_t end = path_end(line);
  if (end == std::string_view::npos || line.substr(end).starts_with("::") ||
      line.substr(end).starts_with("://") || is_within_time(line, end))
    return std::nullopt;
  const std::string_view path = line.substr(0, end);
  if (!looks_like_path(path) || text::contains(path, "(") || parse_numbered(line))
    return std::nullopt;
  return Match{.path = path, .text = line.substr(end + 1)};
}

std::optional<Match> parse_listed_file(std::string_view line) {
  const size_t slash =
      line.substr(0, line.size() - (line.ends_with('/') ? 1 : 0)).find_last_of("/\\");
  if (slash == std::string_view::npos || !looks_like_path(line) ||
      path_end(line) != std::string_view::npos)
    return std::nullopt;
  return Match{.path = line.substr(0, slash + 1), .text = line.substr(slash + 1)};
}

std::optional<Match> parse_under_heading(std::string_view line, std::string_view path) {
  if (!text::consume(line, "  Line ") && !text::consume(line, "Line "))
    return parse_numbered_text(path, line);
  auto match = parse_numbered_text(path, line);
  if (match) text::consume(match->text, " ");
  return match;
}

using LineParser = std::optional<Match> (*)(std::string_view);

// Spares parsing all of a large document that is something else.
bool opens_with(const Document& document, LineParser parse) {
  constexpr size_t kOpeningLines = 60;
  for (size_t i = 0; i < std::min(document.size(), kOpeningLines); ++i) {
    if (parse(document[i])) return true;
  }
  return false;
}

// The folder by which a line of context differs from the match next to it.
std::string_view find_root(const Document& document) {
  constexpr size_t kLinesTried = 200;
  for (size_t i = 0; i < std::min(document.size(), kLinesTried); ++i) {
    const std::optional<Match> match = parse_numbered(document[i]);
    if (!match) continue;
    const size_t end = std::min(document.size(), i + 2);
    for (size_t other = i - std::min<size_t>(i, 1); other < end; ++other) {
      const std::string_view line = document[other].substr(0, kLongestPath);
      const size_t at = line.find(match->path);
      if (at != std::string_view::npos && at > 0 && line[0] == '/' && line[at - 1] == '/' &&
          parse_context(line.substr(at), match->path))
        return line.substr(0, at);
    }
  }
  return {};
}

std::vector<SearchLine> read_each_line(const Document& document, LineParser parse,
                                       std::string_view root = {}) {
  if (root.empty() && !opens_with(document, parse)) return {};
  const auto text_at = [&](size_t line) {
    std::string_view text = document[line];
    text::consume(text, root);
    return text;
  };
  std::vector<SearchLine> lines(document.size());
  std::string_view path;
  for (size_t i = 0; i < lines.size(); ++i) {
    // Context goes first: its text may hold something that looks like ":12:".
    auto match = parse == parse_numbered ? parse_context(text_at(i), path) : std::nullopt;
    if (!match) match = parse(text_at(i));
    if (!match) continue;
    lines[i] = {Role::kMatch, *match};
    path = match->path;
  }
  if (parse != parse_numbered) return lines;
  // A path can be told from "-12-" only once a match has named it, so earlier context comes last.
  path = {};
  for (size_t i = lines.size(); i-- > 0;) {
    if (const auto context = parse_context(text_at(i), path)) lines[i] = {Role::kMatch, *context};
    if (lines[i].role == Role::kMatch) path = lines[i].match.path;
  }
  return lines;
}

std::vector<SearchLine> read_headed(const Document& document) {
  // A date would pass for a line of context.
  const auto parse_match = [](std::string_view line) {
    const std::optional<Match> match = parse_under_heading(line, {});
    return match && match->separator == ':' ? match : std::nullopt;
  };
  if (!opens_with(document, parse_match)) return {};
  std::vector<SearchLine> lines(document.size());
  std::string_view path;
  for (size_t i = 0; i < lines.size(); ++i) {
    std::string_view line = document[i];
    const auto match = parse_under_heading(line, path);
    if (match && !path.empty()) {
      lines[i] = {Role::kMatch, *match};
    } else if (line.empty()) {
      lines[i].role = Role::kLayout;
    } else if (line != "--") {
      if (line.ends_with(':')) line.remove_suffix(1);
      const bool is_heading = i + 1 < lines.size() && looks_like_path(line) &&
                              parse_under_heading(document[i + 1], line);
      path = is_heading ? line : std::string_view();
      if (is_heading) lines[i].role = Role::kLayout;
    }
  }
  return lines;
}

// "a.c:3:5: error: ..." has the form of a match, but belongs to the log strategy.
bool is_diagnostic(std::string_view text) {
  if (text::consume_number(text)) text::consume(text, ":");
  return text::starts_with_any(
      text, {" error: ", " fatal error: ", " warning: ", " note: ", " - error "});
}

bool mostly_matches(const Document& document, const std::vector<SearchLine>& lines) {
  size_t matches = 0;
  size_t others = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].role == Role::kMatch) {
      ++(is_diagnostic(lines[i].match.text) ? others : matches);
    } else if (lines[i].role == Role::kOther && document[i] != "--" && !document[i].empty()) {
      ++others;
    }
  }
  return matches >= kFewestMatches && matches >= 3 * others;
}

}  // namespace

std::optional<Match> parse_numbered_text(std::string_view path, std::string_view line) {
  const size_t digits = line.find_first_not_of("0123456789");
  if (digits == 0 || digits == std::string_view::npos ||
      (line[digits] != ':' && line[digits] != '-'))
    return std::nullopt;
  return Match{path, line.substr(0, digits), line[digits], line.substr(digits + 1)};
}

std::optional<SearchResults> parse_search_results(const Document& document) {
  using enum SearchFormat;
  const auto checked = [&](SearchResults results) {
    return mostly_matches(document, results.lines) ? std::optional(std::move(results))
                                                   : std::nullopt;
  };
  const std::string_view root = find_root(document);
  auto found = checked({kNumbered, read_each_line(document, parse_numbered, root), root});
  if (!found) found = checked({kHeaded, read_headed(document)});
  if (!found) found = checked({kFileList, read_each_line(document, parse_listed_file)});
  if (!found) found = checked({kUnnumbered, read_each_line(document, parse_unnumbered)});
  return found;
}

}  // namespace ctxfold::fold
