#include "calls/call.h"

#include <algorithm>
#include <boost/json/parse.hpp>

#include "calls/paths.h"
#include "calls/shell.h"
#include "text/json.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::calls {
namespace {

namespace json = boost::json;
using text::Json;

// Hosts spell the same argument in several ways, so each look-up takes a list of names.
using Spellings = std::initializer_list<std::string_view>;

const Spellings kPath{"filePath",      "file_path", "path", "absolute_path", "target_file",
                      "relative_path", "filename",  "file", "notebook_path"};
const Spellings kCommand{"command", "cmd"};
const Spellings kWholeText{"content", "file_text"};
const Spellings kNewText{"content", "file_text", "newString", "new_string",
                         "new_str", "newText",   "new_source"};
const Spellings kOldText{"oldString", "old_string", "old_str", "oldText"};

// The first of the names that is present; empty if none is.
std::string_view spelling_in(const Json& arguments, Spellings names) {
  for (const std::string_view name : names) {
    if (arguments.is_object() && arguments.get_object().contains(name)) return name;
  }
  return {};
}

bool has_argument(const Json& arguments, Spellings names) {
  return !spelling_in(arguments, names).empty();
}

const Json& argument(const Json& arguments, Spellings names) {
  static const Json absent;
  const std::string_view name = spelling_in(arguments, names);
  return name.empty() ? absent : arguments.at(name);
}

std::string_view text_argument(const Json& arguments, Spellings names) {
  const json::string* value = argument(arguments, names).if_string();
  return value != nullptr ? std::string_view(*value) : "";
}

size_t count_or_zero(const Json& value) {
  boost::system::error_code error;
  const auto count = value.to_number<uint32_t>(error);
  return error ? 0 : count;
}

// The start of the values that say what is wanted.
std::string short_values(const Json& arguments) {
  constexpr size_t kMostBytes = 300;
  std::string words;
  if (!arguments.is_object()) return words;
  for (const auto& [key, value] : arguments.get_object()) {
    if (value.is_string() && !text::is_one_of(key, "description workdir cwd format") &&
        words.size() < kMostBytes)
      text::append(words, text::first_bytes(value.get_string(), kMostBytes - words.size()), ' ');
  }
  return words;
}

void collect_strings(const Json& value, std::string& strings) {
  if (value.is_string()) text::append(strings, std::string_view(value.get_string()), '\n');
  if (const json::array* items = value.if_array()) {
    for (const Json& item : *items) collect_strings(item, strings);
  } else if (const json::object* members = value.if_object()) {
    for (const auto& member : *members) collect_strings(member.value(), strings);
  }
}

// Whether one of `words` is a word of a name such as "mcp__fs__read" or "viewFile".
bool name_has(std::string_view name, std::string_view words) {
  for (size_t begin = 0, end = 0; begin < name.size(); begin = std::max(end, begin + 1)) {
    end = begin + (text::is_upper(name[begin]) ? 1 : 0);
    while (end < name.size() && text::is_lower(name[end])) ++end;
    if (text::is_one_of(text::lowercase(name.substr(begin, end - begin)), words)) return true;
  }
  return false;
}

// For a tool that the table does not list.
Action guess_action(std::string_view name, const Json& arguments) {
  if (has_argument(arguments, kCommand)) return Action::kShell;
  const bool names_file = !text_argument(arguments, kPath).empty();
  if (names_file && (has_argument(arguments, kOldText) || has_argument(arguments, {"edits"}) ||
                     (has_argument(arguments, kNewText) && name_has(name, "write create save"))))
    return Action::kEdit;
  const bool reads = name_has(name, "read view cat") && (names_file || name_has(name, "file"));
  const bool gets = name_has(name, "open get show load") && name_has(name, "file source");
  return reads || (gets && names_file) ? Action::kRead : Action::kOther;
}

FileRead read_of(std::string path, const Json& arguments, bool is_listed) {
  FileRead read{std::move(path),
                std::max<size_t>(count_or_zero(text::member_of(arguments, "offset")), 1)};
  if (const size_t limit = count_or_zero(text::member_of(arguments, "limit")); limit > 0)
    read.last = read.first + limit - 1;
  if (const auto range = text::items_of(arguments, "view_range"); range.size() == 2) {
    read.first = count_or_zero(range.front());
    if (const size_t last = count_or_zero(range.back()); last > 0) read.last = last;
  }
  // Other tools narrow a read in ways of their own.
  if (!is_listed || has_argument(arguments, {"head", "tail", "start_line", "end_line"}))
    read.first = 0;
  return read;
}

void add_written(Call& call, const Json& arguments) {
  if (const std::string_view text = text_argument(arguments, kNewText); !text.empty())
    call.written.emplace_back(text);
  text::append(call.replaced, text_argument(arguments, kOldText), '\n');
}

void add_edit(Call& call, const std::string& path, const Json& arguments,
              std::string_view directory) {
  add_patch_effects(call, text_argument(arguments, {"patchText", "patch", "input", "command"}),
                    directory);
  if (!path.empty()) call.changes.push_back({path, has_argument(arguments, kWholeText)});
  add_written(call, arguments);
  for (const Json& edit : text::items_of(arguments, "edits")) add_written(call, edit);
}

void add_open_items(Call& call, const Json& arguments) {
  const json::array* items = argument(arguments, {"todos", "plan"}).if_array();
  if (items == nullptr) return;
  call.open_items = 0;
  for (const Json& item : *items) {
    if (text::is_one_of(text::string_of(item, "status"), "completed cancelled")) continue;
    ++*call.open_items;
    call.open_work += all_strings(item);
  }
}

std::string command_of(const Json& arguments) {
  const json::array* list = argument(arguments, kCommand).if_array();
  if (list == nullptr) return std::string(text_argument(arguments, kCommand));
  std::vector<std::string> words;
  for (const Json& word : *list) {
    if (word.is_string()) words.emplace_back(word.get_string());
  }
  const bool is_script = words.size() == 3 && is_shell(words[0]) && words[1].ends_with('c');
  return is_script ? words[2] : quote_command(words);
}

}  // namespace

std::string all_strings(const Json& arguments) {
  std::string strings;
  if (arguments.is_object()) collect_strings(arguments, strings);
  return strings;
}

Call describe_call(std::string_view tool, std::string_view arguments_json,
                   std::string_view directory, const Outcome& outcome) {
  boost::system::error_code error;
  const Json arguments = json::parse(arguments_json, error, {}, {.allow_invalid_utf8 = true});
  const std::string_view named = text_argument(arguments, kPath);
  const std::string path = named.empty() ? "" : normalise_path(named, directory);

  Call call{.words = short_values(arguments)};
  if (const Tool* row = find_tool(tool, spelling_in(arguments, kPath), outcome.text)) {
    const bool views = row->action == Action::kEdit && text_argument(arguments, kCommand) == "view";
    call.action = views ? Action::kRead : row->action;
    call.is_listed = true;
    call.numbers = row->numbers;
    call.host_edits_by_string = row->host_edits_by_string;
  } else {
    call.action = guess_action(tool, arguments);
  }
  if (arguments_json == kUnseenArguments && (call.action == Action::kShell || !call.is_listed))
    call = {.action = Action::kRead};
  call.subject = text_argument(arguments, {"pattern", "url", "query"});
  if (call.subject.empty())
    call.subject = named.empty() ? text_argument(arguments, {"description", "hash"}) : named;

  switch (call.action) {
    case Action::kRead:
      if (!path.empty()) call.reads.push_back(read_of(path, arguments, call.is_listed));
      break;
    case Action::kEdit:
      add_edit(call, path, arguments, directory);
      for (FileChange& change : call.changes) change.failed = outcome.failed();
      break;
    case Action::kSearch:
      call.searches = true;
      break;
    case Action::kShell:
      call.subject = call.command = command_of(arguments);
      call.directory = normalise_path(text_argument(arguments, {"workdir", "cwd"}), directory);
      add_shell_effects(call, outcome);
      break;
    case Action::kTodo:
      add_open_items(call, arguments);
      [[fallthrough]];
    case Action::kTaskItem:
    case Action::kDirective:
    case Action::kReport:
      call.plans = all_strings(arguments);
      break;
    default:
      break;
  }
  if (!path.empty()) call.paths.push_back(path);
  for (const FileRead& read : call.reads) call.paths.push_back(read.path);
  for (const FileChange& change : call.changes) call.paths.push_back(change.path);
  return call;
}

}  // namespace ctxfold::calls
