#pragma once

#include <string>
#include <string_view>

namespace ctxfold::calls {

// One spelling for a file: forward slashes, no "." or "..", and relative paths joined to `base`.
// A Windows path, whose case does not matter, is in lower case.
std::string normalise_path(std::string_view path, std::string_view base);

// Without `base`, if it lies there. Both must be normalised.
std::string_view relative_path(std::string_view path, std::string_view base);

// Whether a path ends with these whole names.
bool has_tail(std::string_view path, std::string_view tail);

std::string_view file_name(std::string_view path);

// Written by a package manager, which can write it again.
bool is_lockfile(std::string_view path);
// By its name: logs, JSON, tables and the like.
bool is_data_file(std::string_view path);
bool is_source_file(std::string_view path);
// Files such as AGENTS.md, which tell the agent how to work.
bool is_instruction_file(std::string_view path);

}  // namespace ctxfold::calls
