// All that ctxfold knows of an agent program, for live use, replay and installing alike. A new host
// is a folder here, a line in hosts.cc, and an adapter.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/conversation.h"

namespace ctxfold::install {
struct Recipe;
}

namespace ctxfold::hosts {

struct Recordings;

enum class Action {
  kOther,
  kRead,
  kEdit,  // edit, write or patch
  kSearch,
  kShell,
  kTodo,       // replaces the whole to-do list
  kTaskItem,   // adds or changes one item of it
  kDirective,  // a skill, a plan or the user's answer
  kReport,     // of a subagent
  kRetrieval,
  kOwn,        // another of ctxfold's tools
  kShortened,  // of a plugin that shortens its own output
};

// What a tool puts before each line of a file.
enum class LineNumbers {
  kUnknown,  // only the output can tell
  kNone,
  kAny,     // it numbers every line, in a form that differs by release
  kColon,   // "12: text"
  kTab,     // "12<tab>text", or "    12→text" in older releases
  kWide,    // "    12  text"
  kPadded,  // "    12<tab>text", by `nl` or `cat -n`, in output that may hold other things too
};

struct Tool {
  std::string_view names;  // separated by spaces; "*" stands for any text, and case is ignored
  Action action = Action::kOther;
  // Hosts give the same name to different tools, which their outputs and arguments tell apart.
  std::string_view output_start;
  std::string_view argument;
  LineNumbers numbers = LineNumbers::kUnknown;
  // The host's edit tool finds its place by the text, and takes no line numbers or hashes.
  bool host_edits_by_string = false;
};

// What the host's adapter can change.
enum class Reach { kNothing, kArrivals, kHistory };

// What a host keeps of a result that is too large.
struct Cut {
  size_t bytes = SIZE_MAX;
  size_t lines = SIZE_MAX;
  bool keeps_end = false;  // half of what it keeps is the end; otherwise all is the start

  std::string shown(std::string_view output) const;
};

// OpenCode's, which is also assumed of a caller that is no known host.
inline constexpr Cut kUsualCut{51'200, 2'000};

// A line that a host writes into a result.
struct RemarkForm {
  enum class Kind {
    kNote,
    kCut,      // the host left some of the output out
    kClosing,  // it follows a command's output, after a blank line
  };
  std::string_view line;  // "*" stands for any text, and case is ignored
  Kind kind = Kind::kNote;
  std::string_view last_line;  // of a remark that takes several lines
};

// A route on which the host asks Anthropic to drop the reasoning that an edit has voided, in place
// of an error. Each member is a glob.
struct ForgivingRoute {
  std::string_view provider, route, except_model;
};

// How the user changes what the host costs, in the words of `replay`'s advice. Empty: in no way.
struct Remedies {
  std::string_view longer_cache, shorter_cache, warm_cache;
  int64_t warm_minutes = 0;  // for which the host itself renews it; 0 where ctxfold decides
  std::string_view servers, plugins;
  std::string_view skills;  // a JSON object of them follows
};

struct Host {
  std::string_view name;  // as in `Setup::host`
  std::string_view title;
  Reach reach = Reach::kHistory;
  History::Compacting compaction = History::Compacting::kEachRequest;
  bool keeps_reasoning = false;     // as in `History`
  size_t summarises_at = SIZE_MAX;  // tokens, if that is before the model's window is full
  // What it does to a result after the adapter's hook. A cut before the hook shows in the text.
  Cut cut;
  std::span<const Tool> tools;  // those that are its own, or that it gives a form of its own
  bool edits_by_line_number = false;
  // Whether its adapter can check a call before it runs, where that is up to the user.
  bool (*guards_writes)() = [] { return true; };
  std::span<const RemarkForm> remarks;
  // The exit code that a result's text gives. `is_error` is the host's flag.
  std::optional<int> (*exit_code_in)(std::string_view tool, std::string_view text,
                                     bool is_error) = nullptr;
  std::span<const ForgivingRoute> forgiving_routes;
  Remedies remedies;
  // Where it saves the outputs that it cuts.
  std::vector<std::filesystem::path> (*spill_folders)() = nullptr;
  // For a host whose transcripts share a file: whether that one is gone from it. Not if in doubt.
  bool (*was_deleted)(const std::filesystem::path& transcript,
                      const std::string& conversation) = nullptr;
  const Recordings* recordings = nullptr;
  const install::Recipe* recipe = nullptr;  // null if nothing of its own is installed
  std::string_view command;  // its program, if `ctxfold` runs that and installs nothing

  // Completes a `Part` or a `ToolOutput`. A command that failed is no failure of the tool.
  template <typename Result>
  void read_exit_code(Result& result) const {
    if (result.exit_code || exit_code_in == nullptr) return;
    result.exit_code = exit_code_in(result.tool, result.text, result.is_error);
    if (result.exit_code.value_or(0) != 0) result.is_error = false;
  }
};

// The folder that an environment variable names, or else the usual one.
std::filesystem::path folder_from(const char* variable, const std::string& usual);
// The spill folders of a host that has none of its own.
std::vector<std::filesystem::path> temporary_folder();

std::span<const Host* const> all();
std::vector<const install::Recipe*> recipes();
// For any other name, a host of which nothing is known.
const Host& find_host(std::string_view name);

}  // namespace ctxfold::hosts
