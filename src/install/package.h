// Finding programs and packages on this machine.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::install {

std::filesystem::path own_executable();

// The name in a folder's package.json; empty if there is none.
std::string package_name(const std::filesystem::path& folder);

// The clone or installed package that this executable is part of.
std::optional<std::filesystem::path> own_package();

// Which of the four plugins that ctxfold replaces a name or path speaks of; empty for none.
std::string_view replaced_plugin(std::string_view name);

bool is_on_path(std::string_view program);

// Runs a program from the PATH with our standard streams. Throws Error unless it succeeds.
void run_program(std::vector<std::string> command);

}  // namespace ctxfold::install
