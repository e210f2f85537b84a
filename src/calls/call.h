// What a tool call did, to which files and why, judged from its name, its arguments and its output.
#pragma once

#include <boost/json/fwd.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hosts/host.h"

namespace ctxfold::calls {

using hosts::Action, hosts::LineNumbers, hosts::Tool;

// The first row that fits, or null for a tool that is not listed. `path_argument` is the name of
// the argument that gave a path, if one did. Every host's tools are known in any conversation,
// since a caller of the API may bring any of them.
const Tool* find_tool(std::string_view name, std::string_view path_argument = {},
                      std::string_view output = {});

// What a tool does, as far as its name alone says.
Action action_of(std::string_view name);

// ctxfold's own tools, under whatever prefix a host gives them.
bool is_own_tool(std::string_view name);

struct FileRead {
  static constexpr size_t kToEnd = SIZE_MAX;
  std::string path;  // normalised
  size_t first = 1;  // line numbers, inclusive; 0 for `first` where the range is unknown
  size_t last = kToEnd;
  bool is_named = true;  // false for a variable, a glob or a placeholder, which may be any file
};

struct FileChange {
  std::string path;
  bool whole = false;  // the file was replaced, moved or deleted
  bool failed = false;
  bool is_named = true;
};

// How a call ended.
struct Outcome {
  std::string_view text;
  bool is_error = false;
  std::optional<int> exit_code;

  bool failed() const { return is_error || exit_code.value_or(0) != 0; }
};

struct Call {
  Action action = Action::kOther;
  bool is_listed = false;  // in the table of tools; if not, `action` is a guess
  LineNumbers numbers = LineNumbers::kUnknown;
  bool host_edits_by_string = false;

  std::string command;
  std::string directory;  // where the command starts
  std::vector<FileRead> reads;
  std::vector<FileChange> changes;
  std::vector<std::string> paths;    // every path that the call names
  std::vector<std::string> written;  // text that the agent put into files
  std::string replaced;              // and what an edit took out
  std::string words;                 // its short arguments, for relevance
  std::string plans;                 // the text of a to-do list, plan or brief
  std::string subject;               // the command, path or pattern: what a person would call it by
  std::optional<size_t> open_items;  // of a to-do list
  std::string open_work;             // the text of those items
  bool searches = false;             // by a search tool, or by grep or find in the shell
  bool runs_git = false;
  bool prints_more = false;  // a shell command that also prints things other than files
};

// Stands for arguments that a client may have withheld. The call may then have printed any file.
inline constexpr std::string_view kUnseenArguments = "null";

// Every string in a call's arguments, at any depth, each on a line.
std::string all_strings(const boost::json::value& arguments);

// `arguments` is JSON; anything unreadable counts as no arguments.
Call describe_call(std::string_view tool, std::string_view arguments, std::string_view directory,
                   const Outcome& outcome = {});

// Adds the files that `call.command` prints or changes.
void add_shell_effects(Call& call, const Outcome& outcome = {});

// Adds the files that a patch changes and the text that it writes. Reads the "*** Begin Patch"
// format of apply_patch, and unified diffs.
void add_patch_effects(Call& call, std::string_view patch, std::string_view directory);

// Why a call was made, which says whether its output is noise or an answer.
enum class Purpose {
  kUnstated,        // no call is known: somebody handed over a text to have it folded
  kUnknownTool,     // only the output can tell
  kUnknownCommand,  // likewise
  kAnswer,          // a listing, a history, help, a plan, a loop's results, what a filter chose
  kRun,             // a build, test, lint or install
  kLog,             // fetches or prints a log
  kFile,            // prints a file, or a long stretch of one
};

// A command line that prints any answer is one, whatever else it prints.
Purpose purpose_of_command(std::string_view line);

Purpose purpose_of(std::string_view tool, const Call& call);

// Whether an output must arrive exact, whatever the user's rules say.
enum class Protection { kNone, kUnlessData, kAlways };

// An agent edits from the files that it prints, so those stay as they are unless they are data.
// The listed read tools are not covered here: a built-in rule, which the user can override,
// preserves them.
Protection protection_of(const Call& call, std::string_view output);

// Whether the output may be the text of a file, of whatever kind.
bool may_show_file(const Call& call, std::string_view output);

// A shell command that prints a stored original, which would only fold to the same view again.
bool runs_retrieval(const Call& call);

}  // namespace ctxfold::calls
