// What a subcommand is.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/ctxfold.h"

namespace ctxfold::cli {

class Command : public CLI::App {
 public:
  using App::App;

  void add_count(const std::string& name, auto& value, int64_t least, const std::string& help) {
    const auto take = [&value, name, least](const int64_t& given) {
      if (given < least)
        throw CLI::ValidationError(name, "must be " + std::to_string(least) + " or more");
      value = static_cast<size_t>(given);
    };
    add_option_function<int64_t>(name, take, help);
  }
  // Parses `words`. For wrong usage and for --help, it throws.
  void read_words() { parse(std::vector(words.rbegin(), words.rend())); }
  // The same with --options, which every command that opens an engine takes.
  Setup read_setup(std::string host = "cli");

  std::vector<std::string> words;  // after the command's name
  bool has_failed = false;         // in a part, after which it went on; it means status 1
};

// Arguments that are valid one by one, but not together. It means status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Each declares and reads its arguments. An exception means status 1.
void run_codex(Command& command);
void run_compress(Command& command);
void run_doctor(Command& command);
void run_explain(Command& command);
void run_install(Command& command);
void run_list(Command& command);
void run_mcp(Command& command);
void run_off(Command& command);
void run_on(Command& command);
void run_purge(Command& command);
void run_replay(Command& command);
void run_retrieve(Command& command);
void run_serve(Command& command);
void run_stats(Command& command);
void run_stdio(Command& command);
void run_uninstall(Command& command);

// Writes exact bytes to standard output, or throws.
void print(std::string_view bytes);
void warn(std::string_view message);

}  // namespace ctxfold::cli
