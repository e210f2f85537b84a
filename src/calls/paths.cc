#include "calls/paths.h"

#include <algorithm>
#include <vector>

#include "text/strings.h"

namespace ctxfold::calls {
namespace {

bool has_drive(std::string_view path) {
  return path.size() > 1 && text::is_letter(path[0]) && path[1] == ':' &&
         (path.size() == 2 || path[2] == '/' || path[2] == '\\');
}

std::string extension(std::string_view path) {
  const std::string_view name = file_name(path);
  return text::contains(name, ".") ? text::lowercase(name.substr(name.rfind('.') + 1)) : "";
}

}  // namespace

std::string normalise_path(std::string_view path, std::string_view base) {
  text::consume(path, R"(\\?\)");  // lifts the limit on the length of a Windows path
  std::string joined(path);
  std::ranges::replace(joined, '\\', '/');
  if (has_drive(base) && joined.starts_with('/') && !joined.starts_with("//")) {
    // Git Bash spells C:\a as /c/a. Any other such path starts at the root of the same drive.
    const bool names_drive = joined.size() > 2 && text::is_letter(joined[1]) && joined[2] == '/';
    joined = names_drive ? text::concat(joined[1], ':', joined.substr(2))
                         : text::concat(base.substr(0, 2), joined);
  }
  if (!base.empty() && !joined.starts_with('/') && !joined.starts_with('~') && !has_drive(joined))
    return normalise_path(text::concat(base, base.ends_with('/') ? "" : "/", joined), "");

  const bool is_share = joined.starts_with("//") && (path.starts_with('\\') || base.empty());
  const std::string_view root = is_share ? "//" : joined.starts_with('/') ? "/" : "";
  std::vector<std::string_view> names;
  for (const std::string_view name : text::split(joined, '/')) {
    if (name == ".." && !names.empty() && names.back() != "..") {
      if (names.size() > 1 || !has_drive(joined)) names.pop_back();
    } else if (!name.empty() && name != "." && (name != ".." || root.empty())) {
      names.push_back(name);
    }
  }
  std::string normal(root);
  for (const std::string_view name : names)
    text::append(normal, normal.size() > root.size() ? "/" : "", name);
  return is_share || has_drive(normal) ? text::lowercase(normal) : normal;
}

std::string_view relative_path(std::string_view path, std::string_view base) {
  std::string_view rest = path;
  return !base.empty() && text::consume(rest, base) && text::consume(rest, "/") ? rest : path;
}

bool has_tail(std::string_view path, std::string_view tail) {
  return path.ends_with(tail) &&
         (path.size() == tail.size() || path[path.size() - tail.size() - 1] == '/');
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

bool is_data_file(std::string_view path) {
  return is_lockfile(path) ||
         text::is_one_of(extension(path), "log out err json jsonl ndjson csv tsv diff patch");
}

bool is_source_file(std::string_view path) {
  return text::is_one_of(
      extension(path),
      "c h cc cpp cxx hpp hh cs go rs java kt kts scala swift m mm py pyi rb php pl lua r js jsx "
      "mjs cjs ts tsx mts cts vue svelte sh bash zsh ps1 sql css scss ex exs erl hs ml clj dart "
      "zig tf proto yaml yml toml ini cfg gradle cmake mk");
}

bool is_instruction_file(std::string_view path) {
  return text::is_one_of(
      text::lowercase(file_name(path)),
      "agents.md claude.md gemini.md skill.md .cursorrules copilot-instructions.md");
}

}  // namespace ctxfold::calls
