// Splits a shell command line into the programs that it runs. It interprets nothing.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::calls {

struct SimpleCommand {
  std::vector<std::string> words;    // unquoted; without assignments and wrappers such as sudo
  std::vector<std::string> inputs;   // files after <
  std::vector<std::string> outputs;  // files after > or >>
  std::string here_document;
  bool piped = false;              // reads what the command before it writes
  bool takes_piped_names = false;  // run by xargs
};

// The scripts of `sh -c` and the like are opened up, to a small depth.
std::vector<SimpleCommand> parse_shell(std::string_view line);

// A command line that a shell splits into these words.
std::string quote_command(std::span<const std::string> words);

// Whether a program is sh, bash, PowerShell or the like.
bool is_shell(std::string_view program);

}  // namespace ctxfold::calls
