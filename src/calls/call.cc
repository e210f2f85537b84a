#include "calls/call.h"

#include <algorithm>
#include <boost/json/parse.hpp>

#include "calls/patch.h"
#include "calls/paths.h"
#include "calls/shell_effects.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::calls {
namespace {

namespace json = boost::json;
using Keys = std::initializer_list<std::string_view>;

constexpr size_t kWordBytes = 300;

// Hosts spell the same argument in several ways.
class Arguments {
 public:
  explicit Arguments(const json::value& value) : object_(value.if_object()) {}

  const json::value* find(Keys keys) const {
    for (const std::string_view key : keys) {
      if (const json::value* value = object_ != nullptr ? object_->if_contains(key) : nullptr)
        return value;
    }
    return nullptr;
  }

  std::string_view text(Keys keys) const {
    const json::value* value = find(keys);
    return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : "";
  }

  size_t count(Keys keys) const { return count_in(find(keys)); }

  static size_t count_in(const json::value* value) {
    json::error_code error;
    const auto count = value != nullptr ? value->to_number<uint32_t>(error) : 0;
    return error ? 0 : count;
  }

  std::string short_values() const {
    std::string words;
    if (object_ == nullptr) return words;
    for (const auto& [key, value] : *object_) {
      const bool says_what_is_wanted =
          value.is_string() && !text::is_one_of(key, "description workdir cwd format");
      if (says_what_is_wanted && words.size() < kWordBytes) {
        text::append(words, text::first_bytes(value.get_string(), kWordBytes - words.size()), ' ');
      }
    }
    return words;
  }

 private:
  const json::object* object_;
};

Action action_of(const std::string& tool, const Arguments& arguments) {
  if (tool == "str_replace_editor")
    return arguments.text({"command"}) == "view" ? Action::kRead : Action::kEdit;
  if (tool == "read" || tool.ends_with("read_file") || tool.ends_with("read_text_file"))
    return Action::kRead;
  if (text::is_one_of(tool, "edit multiedit write patch apply_patch") ||
      tool.ends_with("write_file") || tool.ends_with("edit_file")) {
    return Action::kEdit;
  }
  if (tool.ends_with("headroom_retrieve")) return Action::kRetrieval;
  if (tool.starts_with("todo") || tool == "update_plan") return Action::kTodo;
  if (tool == "skill" || tool.ends_with("question") || text::contains(tool, "ask_user") ||
      text::contains(tool, "plan")) {
    return Action::kDirective;
  }
  if (tool == "task" || tool == "agent" || tool.starts_with("subagent")) return Action::kReport;
  if (text::is_one_of(tool, "grep glob")) return Action::kSearch;
  return arguments.find({"command", "cmd"}) != nullptr ? Action::kShell : Action::kOther;
}

FileRead read_of(std::string path, const Arguments& arguments) {
  FileRead read{std::move(path), std::max<size_t>(arguments.count({"offset"}), 1)};
  if (const size_t limit = arguments.count({"limit"}); limit > 0)
    read.last = read.first + limit - 1;
  if (const json::value* range = arguments.find({"view_range"});
      range != nullptr && range->is_array() && range->get_array().size() == 2) {
    read.first = Arguments::count_in(&range->get_array()[0]);
    if (const size_t last = Arguments::count_in(&range->get_array()[1]); last > 0) read.last = last;
  }
  return read;
}

void add_written(Call& call, const Arguments& arguments) {
  const std::string_view text =
      arguments.text({"content", "file_text", "newString", "new_string", "new_str"});
  if (!text.empty()) call.written.emplace_back(text);
  text::append(call.replaced, arguments.text({"oldString", "old_string", "old_str"}), '\n');
}

void add_edit(Call& call, const std::string& path, const Arguments& arguments,
              std::string_view directory) {
  add_patch_effects(call, arguments.text({"patchText", "patch", "input"}), directory);
  if (!path.empty())
    call.changes.push_back({path, arguments.find({"content", "file_text"}) != nullptr});
  add_written(call, arguments);
  if (const json::value* edits = arguments.find({"edits"}); edits != nullptr && edits->is_array()) {
    for (const json::value& edit : edits->get_array()) add_written(call, Arguments(edit));
  }
}

void collect_strings(const json::value& value, std::string& strings) {
  if (value.is_string()) text::append(strings, std::string_view(value.get_string()), '\n');
  if (const json::array* items = value.if_array()) {
    for (const json::value& item : *items) collect_strings(item, strings);
  } else if (const json::object* members = value.if_object()) {
    for (const auto& member : *members) collect_strings(member.value(), strings);
  }
}

std::optional<size_t> count_open_items(const Arguments& arguments) {
  const json::value* list = arguments.find({"todos", "plan"});
  if (list == nullptr || !list->is_array()) return std::nullopt;
  return std::ranges::count_if(list->get_array(), [](const json::value& item) {
    return !text::is_one_of(Arguments(item).text({"status"}), "completed cancelled");
  });
}

std::string command_of(const Arguments& arguments) {
  const json::value* command = arguments.find({"command", "cmd"});
  if (!command->is_array()) return std::string(arguments.text({"command", "cmd"}));
  const json::array& words = command->get_array();
  std::string line;
  for (const json::value& word : words) {
    if (word.is_string()) text::append(line, std::string_view(word.get_string()), ' ');
  }
  // ["bash", "-lc", SCRIPT]
  const bool is_script =
      words.size() == 3 && words[2].is_string() && (words[1] == "-c" || words[1] == "-lc");
  return is_script ? std::string(words[2].get_string()) : line;
}

}  // namespace

Call describe_call(std::string_view tool, std::string_view arguments_json,
                   std::string_view directory) {
  json::error_code error;
  json::parse_options lenient;
  lenient.allow_invalid_utf8 = true;
  const json::value parsed = json::parse(arguments_json, error, {}, lenient);
  const Arguments arguments(parsed);
  const std::string_view named = arguments.text({"filePath", "file_path", "path"});
  const std::string path = named.empty() ? "" : normalise_path(named, directory);

  Call call{.action = action_of(text::lowercase(tool), arguments),
            .words = arguments.short_values()};
  call.subject = arguments.text(
      {"pattern", "url", "query", "filePath", "file_path", "path", "description", "hash"});
  if (call.action == Action::kRead && !path.empty()) call.reads.push_back(read_of(path, arguments));
  call.searches = call.action == Action::kSearch;
  if (call.action == Action::kEdit) add_edit(call, path, arguments, directory);
  if (call.action == Action::kShell) {
    call.subject = call.command = command_of(arguments);
    const std::string_view workdir = arguments.text({"workdir", "cwd"});
    call.directory = workdir.empty() ? std::string(directory) : normalise_path(workdir, directory);
    add_shell_effects(call);
  }
  if (call.action == Action::kTodo || call.action == Action::kDirective ||
      call.action == Action::kReport || text::lowercase(tool).starts_with("task")) {
    collect_strings(parsed, call.plans);
  }
  if (call.action == Action::kTodo) call.open_items = count_open_items(arguments);
  if (!path.empty()) call.paths.push_back(path);
  for (const FileRead& read : call.reads) call.paths.push_back(read.path);
  for (const FileChange& change : call.changes) call.paths.push_back(change.path);
  return call;
}

}  // namespace ctxfold::calls
