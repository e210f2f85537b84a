// What a subcommand is.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/ctxfold.h"

namespace ctxfold::cli {

class Command : public CLI::App {
 public:
  using App::App;

  void add_count(const std::string& name, std::optional<size_t>& value, size_t least,
                 const std::string& help);
  // Parses `words`. For wrong usage and for --help, it throws.
  void read_words() { parse(std::vector(words.rbegin(), words.rend())); }
  // The same with --options, which every command that opens an engine takes.
  Setup read_setup(std::string host = "cli");

  std::vector<std::string> words;  // after the command's name
};

// Arguments that are valid one by one, but not together. It means status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Each declares and reads its arguments, and returns the exit status. An exception means status 1.
int run_codex(Command& command);
int run_compress(Command& command);
int run_doctor(Command& command);
int run_explain(Command& command);
int run_install(Command& command);
int run_list(Command& command);
int run_mcp(Command& command);
int run_off(Command& command);
int run_on(Command& command);
int run_purge(Command& command);
int run_replay(Command& command);
int run_retrieve(Command& command);
int run_serve(Command& command);
int run_stats(Command& command);
int run_stdio(Command& command);
int run_uninstall(Command& command);

// Writes exact bytes to standard output, or throws.
void print(std::string_view bytes);
void warn(std::string_view message);

}  // namespace ctxfold::cli
