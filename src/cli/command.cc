#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "cli/command.h"

namespace ctxfold::cli {
namespace {

const Registration* last_registration = nullptr;

}  // namespace

Registration::Registration(const char* name, const char* help,
                           std::unique_ptr<Command> (*make)()) noexcept
    : name(name), help(help), make(make), next(std::exchange(last_registration, this)) {}

std::vector<const Registration*> registered_commands() {
  std::vector<const Registration*> commands;
  for (const Registration* command = last_registration; command != nullptr; command = command->next)
    commands.push_back(command);
  std::ranges::sort(commands, {},
                    [](const Registration* command) { return std::string_view(command->name); });
  return commands;
}

void print(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    throw Error(std::string("cannot write the output: ") + std::strerror(errno));
  }
}

void warn(std::string_view message) {
  std::fprintf(stderr, "ctxfold: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace ctxfold::cli
