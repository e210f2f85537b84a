#include "calls/paths.h"

#include <algorithm>
#include <filesystem>

#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::calls {
namespace {

bool has_drive(std::string_view path) {
  return path.size() > 2 && text::is_letter(path[0]) && path[1] == ':';
}

std::string extension(std::string_view path) {
  const std::string_view name = file_name(path);
  return text::contains(name, ".") ? text::lowercase(name.substr(name.rfind('.') + 1)) : "";
}

enum class FileKind { kSource, kData, kOther };

const text::WordTable<FileKind>& file_kinds() {
  static const text::WordTable<FileKind> kinds{
      {FileKind::kSource,
       "c h cc cpp cxx hpp hh cs go rs java kt kts scala swift m mm py pyi rb php pl lua r js jsx "
       "mjs cjs "
       "ts tsx mts cts vue svelte sh bash zsh ps1 sql css scss ex exs erl hs ml clj dart zig tf "
       "proto "
       "yaml yml toml ini cfg gradle cmake mk"},
      {FileKind::kData, "log out err json jsonl ndjson csv tsv diff patch"},
      {FileKind::kOther, "md mdx rst txt html xml lock mod"}};
  return kinds;
}

}  // namespace

std::string normalise_path(std::string_view path, std::string_view base) {
  const bool absolute =
      path.starts_with('/') || path.starts_with('\\') || path.starts_with('~') || has_drive(path);
  std::string joined = absolute || base.empty() ? std::string(path) : text::concat(base, '/', path);
  std::ranges::replace(joined, '\\', '/');
  const bool tidy =
      !text::contains(joined, "./") && !text::contains(joined, "//") && !joined.ends_with('.');
  if (!tidy) joined = std::filesystem::path(joined).lexically_normal().string();
  return has_drive(joined) ? text::lowercase(joined) : joined;
}

std::string_view file_name(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

bool is_lockfile(std::string_view path) {
  const std::string_view name = path.substr(path.find_last_of("/\\:") + 1);  // as in REV:go.sum
  return text::is_one_of(extension(path), "lock lockb lockfile") ||
         text::is_one_of(text::lowercase(name),
                         "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum "
                         "packages.lock.json package.resolved");
}

bool is_extension(std::string_view suffix) { return file_kinds().find(suffix) != nullptr; }

bool is_data_file(std::string_view path) {
  return is_lockfile(path) || file_kinds().means(extension(path), FileKind::kData);
}
bool is_source_file(std::string_view path) {
  return file_kinds().means(extension(path), FileKind::kSource);
}

bool is_instruction_file(std::string_view path) {
  return text::is_one_of(
      text::lowercase(file_name(path)),
      "agents.md claude.md gemini.md skill.md .cursorrules copilot-instructions.md");
}

}  // namespace ctxfold::calls
