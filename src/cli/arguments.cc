#include <CLI/CLI.hpp>

#include "cli/command.h"

namespace ctxfold::cli {

void Arguments::text(const std::string& name, std::string& value, const std::string& help,
                     bool required) {
  app_.add_option(name, value, help)->required(required);
}

void Arguments::texts(const std::string& name, std::vector<std::string>& values,
                      const std::string& help, bool required) {
  app_.add_option(name, values, help)->required(required);
}

void Arguments::choice(const std::string& name, std::string& value,
                       const std::vector<std::string>& allowed, const std::string& help) {
  app_.add_option(name, value, help)->transform(CLI::IsMember(allowed, CLI::ignore_case));
}

void Arguments::count(const std::string& name, std::optional<size_t>& value, size_t least,
                      const std::string& help) {
  const auto take = [&value, name, least](const int64_t& given) {
    if (std::cmp_less(given, least))
      throw CLI::ValidationError(name, "must be " + std::to_string(least) + " or more");
    value = static_cast<size_t>(given);
  };
  app_.add_option_function<int64_t>(name, take, help);
}

void Arguments::number(const std::string& name, double& value, const std::string& help) {
  app_.add_option(name, value, help)->check(CLI::NonNegativeNumber)->capture_default_str();
}

void Arguments::number(const std::string& name, std::optional<double>& value,
                       const std::string& help) {
  app_.add_option(name, value, help)->check(CLI::NonNegativeNumber);
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

void Arguments::setup(Setup& setup) {
  setup.host = "cli";
  app_.add_option("--options", setup.options,
                  "Options as a JSON object, over those of the config files")
      ->type_name("JSON");
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Folds a coding agent's tool output, and keeps every original.", "ctxfold");
  app.set_version_flag("--version", "ctxfold " CTXFOLD_VERSION);
  app.require_subcommand(0, 1);
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> declared;
  for (const Registration* entry : registered_commands()) {
    auto& [subcommand, command] =
        declared.emplace_back(app.add_subcommand(entry->name, entry->help), entry->make());
    Arguments arguments(*subcommand);
    command->declare(arguments);
  }
  try {
    app.parse(argc, app.ensure_utf8(argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (const auto& [subcommand, command] : declared) {
    if (subcommand->parsed()) return command->run();
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace ctxfold::cli
