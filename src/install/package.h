// Finding packages on this machine.
#pragma once

#include <boost/json/value.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::install {

// Null if there is no such file. Throws an Error that names the file.
boost::json::value read_manifest(const std::filesystem::path& file);

// The name in a folder's package.json; empty if there is none.
std::string package_name(const std::filesystem::path& folder);

// The clone or installed package that this executable is part of.
std::optional<std::filesystem::path> own_package();

// Which of the four plugins that ctxfold replaces a name or path speaks of; empty for none.
std::string_view replaced_plugin(std::string_view name);

}  // namespace ctxfold::install
