#include "calls/call.h"

#include <algorithm>
#include <array>

#include "text/strings.h"

namespace ctxfold::calls {
namespace {

// Those that several hosts share. A leading "*" allows for the prefix that a host puts before the
// tools of an MCP server.
constexpr auto kTools = std::to_array<Tool>({
    {"*headroom_retrieve", Action::kRetrieval},
    {"headroom_* *headroom_stats *headroom_compress *ctxlite_*", Action::kOwn},
    {"ctx_*", Action::kShortened},

    {"read *read_file *read_text_file *read_multiple_files *get_file_contents", Action::kRead},
    // Its `command` says whether it views or edits, and it inserts by line number.
    {"str_replace_editor str_replace_based_edit_tool", Action::kEdit, "", "", LineNumbers::kWide},
    {"edit multiedit notebookedit write patch apply_patch *write_file *edit_file", Action::kEdit},

    {"grep glob find", Action::kSearch},
    {"bash shell pwsh powershell", Action::kShell},
    // "text" is what headroom_compress calls the text that it is asked to fold.
    {"ls list webfetch web_fetch websearch web_search write_stdin job_output bashoutput text"},

    {"todo todowrite todoread todo_write todo_read write_todos update_plan", Action::kTodo},
    {"taskcreate taskupdate", Action::kTaskItem},
    {"skill question askuserquestion *ask_user* *ask_question *ask_followup_question "
     "request_user_input",
     Action::kDirective},
    {"plan plan_enter plan_exit *planmode *plan_mode submit_plan", Action::kDirective},
    {"task agent subagent*", Action::kReport},
});

bool has_name(const Tool& tool, std::string_view name) {
  for (std::string_view rest = tool.names; !rest.empty();) {
    const std::string_view pattern = rest.substr(0, rest.find(' '));
    if (text::glob_matches(pattern, name)) return true;
    rest.remove_prefix(std::min(rest.size(), pattern.size() + 1));
  }
  return false;
}

}  // namespace

const Tool* find_tool(std::string_view name, std::string_view path_argument,
                      std::string_view output) {
  const auto fits = [&](const Tool& tool) {
    return output.starts_with(tool.output_start) &&
           (tool.argument.empty() || tool.argument == path_argument) && has_name(tool, name);
  };
  for (const hosts::Host* host : hosts::all()) {
    if (const auto own = std::ranges::find_if(host->tools, fits); own != host->tools.end())
      return &*own;
  }
  const auto* shared = std::ranges::find_if(kTools, fits);
  return shared == kTools.end() ? nullptr : shared;
}

Action action_of(std::string_view name) {
  const Tool* tool = find_tool(name);
  return tool != nullptr ? tool->action : Action::kOther;
}

bool is_own_tool(std::string_view name) {
  const Action action = action_of(name);
  return action == Action::kRetrieval || action == Action::kOwn;
}

}  // namespace ctxfold::calls
