#include "fold/diff/patch.h"

#include <algorithm>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

bool is_metadata(std::string_view line) {
  const std::string_view word = line.substr(0, line.find(' '));
  return text::is_one_of(word,
                         "index --- +++ new old deleted rename copy similarity dissimilarity mode "
                         "Binary");
}

// The count of "-12,7"; 1 if there is none.
size_t consume_range(std::string_view& line, std::string_view sign) {
  if (!text::consume(line, sign) || !text::consume_number(line)) return 0;
  return text::consume(line, ",") ? text::consume_number(line).value_or(0) : 1;
}

Hunk read_hunk(const Document& document, size_t line) {
  std::string_view header = document[line];
  Hunk hunk{.lines = {line, line + 1}, .columns = header.find(' ') - 1};
  header.remove_prefix(hunk.columns + 1);
  // The counts tell a removed "-- comment" from the next file's header.
  size_t old_left = hunk.columns == 1 ? consume_range(header, " -") : SIZE_MAX;
  size_t new_left = hunk.columns == 1 ? consume_range(header, " +") : SIZE_MAX;
  for (size_t& end = hunk.lines.end; end < document.size(); ++end) {
    const std::string_view signs = document[end].substr(0, hunk.columns);
    if (document[end].starts_with("\\ ")) continue;
    const bool added = text::contains(signs, "+");
    const bool removed = text::contains(signs, "-");
    if (signs.find_first_not_of("+- ") != std::string_view::npos) break;
    if ((!added && old_left == 0) || (!removed && new_left == 0)) break;
    old_left -= added ? 0 : 1;
    new_left -= removed ? 0 : 1;
  }
  return hunk;
}

}  // namespace

bool starts_file_patch(const Document& document, size_t line) {
  if (document[line].starts_with("diff -")) return true;
  return document[line].starts_with("--- ") && line + 2 < document.size() &&
         document[line + 1].starts_with("+++ ") && is_hunk_header(document[line + 2]);
}

FilePatch read_file_patch(const Document& document, size_t line) {
  FilePatch file{.lines = {line, line}};
  size_t& end = file.lines.end;
  if (document[end].starts_with("diff -")) ++end;
  for (; end < document.size() && is_metadata(document[end]); ++end) {
    std::string_view name = document[end];
    if ((text::consume(name, "--- ") || text::consume(name, "+++ ")) &&
        !name.starts_with("/dev/null"))
      file.path = name.substr(0, name.find('\t'));
  }
  while (end < document.size() && is_hunk_header(document[end])) {
    file.hunks.push_back(read_hunk(document, end));
    end = file.hunks.back().lines.end;
  }
  return file;
}

std::vector<FilePatch> read_diff(const Document& document, bool failed) {
  constexpr size_t kLatestFirstHunk = 300;
  const std::string_view top =
      document.lines().slice({0, std::min(document.size(), kLatestFirstHunk)});
  if (!is_hunk_header(top) && !text::contains_any(top, {"\n@@ -", "\n@@@ -"})) return {};

  std::vector<FilePatch> files;
  size_t patch_lines = 0;
  size_t other_lines = 0;
  for (size_t line = 0; line < document.size();) {
    if (starts_file_patch(document, line) || is_hunk_header(document[line])) {
      files.push_back(read_file_patch(document, line));
      patch_lines += files.back().lines.size();
      line = files.back().lines.end;
      continue;
    }
    // Messages, statistics and the rest of a hunk whose start was cut off belong to a diff too.
    const std::string_view other = document[line++];
    other_lines += other.empty() || text::contains(" +-", other.substr(0, 1)) ? 0 : 1;
  }
  // Test runners print diffs as well, among their other lines.
  const size_t most_others = std::max<size_t>(12, document.size() / (failed ? 20 : 5));
  if (other_lines > most_others || 4 * patch_lines < document.size()) return {};
  return files;
}

bool is_generated(const Document& document, const FilePatch& file) {
  if (file.hunks.empty()) return false;
  const text::Phrases endings{
      ".lock",  ".lockfile", "-lock.json", ".lock.json", "-lock.yaml", "shrinkwrap.json",
      "go.sum", ".min.js",   ".min.css",   ".js.map",    ".css.map",   ".snap",
      ".pb.go", ".pb.cc",    ".pb.h",      "_pb2.py",    ".g.dart",    "Package.resolved"};
  const auto ends_path = [&](std::string_view ending) { return file.path.ends_with(ending); };
  if (std::ranges::any_of(endings, ends_path) || text::contains(file.path, "/node_modules/"))
    return true;
  const text::LineRange first = file.hunks[0].lines;
  if (!text::contains(document[first.begin], " +1,")) return false;
  const std::string_view top =
      document.lines().slice({first.begin, std::min(first.end, first.begin + 6)});
  return text::contains(top, "@generated") || text::contains(top, "DO NOT EDIT");
}

}  // namespace ctxfold::fold
