#include "install/recipe.h"

#include "ctxfold/ctxfold.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "text/strings.h"

namespace ctxfold::install {
namespace {

namespace fs = std::filesystem;

// Empty unless the text starts with a version.
std::vector<size_t> numbers_of(std::string_view version) {
  std::vector<size_t> numbers;
  while (const auto number = text::consume_number(version)) {
    numbers.push_back(*number);
    if (!text::consume(version, ".")) break;
  }
  return numbers;
}

}  // namespace

text::Json read_manifest(const fs::path& file) {
  try {
    return text::read_json_file(file).value_or(nullptr);
  } catch (const Error& error) {
    throw Error(text::concat(file.string(), ": ", error.what()));
  }
}

std::string package_name(const fs::path& folder) {
  try {
    return std::string(text::string_of(read_manifest(folder / "package.json"), "name"));
  } catch (const Error&) {
    return "";
  }
}

std::optional<fs::path> own_package() {
  // The package's command names it, since the engine may be in a package of its own.
  if (const auto named = platform::environment("CTXFOLD_PACKAGE")) return *named;
  for (fs::path folder = platform::own_executable(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (package_name(folder) == "ctxfold") return folder;
  }
  return std::nullopt;
}

void run_or_tell(const Order& order, std::vector<std::string> command) {
  order.say((order.dry_run ? "would run " : "running ") + text::join(command, " "));
  if (!order.dry_run) platform::run_program(std::move(command));
}

void say_not_listed(const Order& order) {
  order.say(order.project ? "not in this project's configuration"
                          : "not in the user's configuration");
}

void Recipe::check_version() const {
  if (oldest.empty() || !platform::is_on_path(name)) return;
  const std::string printed = platform::output_of({name, "--version"});
  const std::string_view version = text::trim(printed).substr(0, printed.find_first_of(" \r\n"));
  if (numbers_of(version).empty() || numbers_of(version) >= numbers_of(oldest)) return;
  throw Error(text::concat("version ", version, " is too old for ctxfold, which needs ", oldest,
                           " or later; run: ", name, " update"));
}

}  // namespace ctxfold::install
