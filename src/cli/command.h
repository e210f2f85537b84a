// What a subcommand is. Only arguments.cc sees CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/ctxfold.h"

namespace CLI {
class App;
}

namespace ctxfold::cli {

// Declares where a command's arguments go. A name without dashes is positional.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void text(const std::string& name, std::string& value, const std::string& help,
            bool required = false);
  void texts(const std::string& name, std::vector<std::string>& values, const std::string& help,
             bool required = false);
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& allowed,
              const std::string& help);
  void count(const std::string& name, std::optional<size_t>& value, size_t least,
             const std::string& help);
  void number(const std::string& name, double& value, const std::string& help);
  void number(const std::string& name, std::optional<double>& value, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);
  // Adds --options, which every command that opens an engine takes.
  void setup(Setup& setup);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  // Returns the exit status. An exception is printed, and means status 1.
  virtual int run() = 0;
};

template <typename Kind>
std::unique_ptr<Command> make() {
  return std::make_unique<Kind>();
}

// A command adds itself to the program with one static object of this type.
struct Registration {
  Registration(const char* name, const char* help, std::unique_ptr<Command> (*make)()) noexcept;

  const char* name;
  const char* help;
  std::unique_ptr<Command> (*make)();
  const Registration* next;
};

// In the order of their names.
std::vector<const Registration*> registered_commands();

// Parses the command line and runs what it names. Wrong usage is status 2.
int run_command_line(int argc, char** argv);

// Writes exact bytes to standard output, or throws.
void print(std::string_view bytes);
void warn(std::string_view message);

}  // namespace ctxfold::cli
