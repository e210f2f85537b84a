#include "hosts/dsh/dsh.h"

#include <array>

#include "text/strings.h"

namespace ctxfold::hosts::dsh {
namespace {

using enum RemarkForm::Kind;

constexpr auto kRemarks = std::to_array<RemarkForm>({
    {"(omitted *)", kCut},
    {"[exit code: *]"},
    {"[still running *"},
    {"[*timed out*]"},
    {"[killed *]"},
    {"[stopped: *]"},
});

// A command that succeeds has no closing line. One that was killed or has not ended has no code.
std::optional<int> exit_code_in(std::string_view tool, std::string_view output, bool is_error) {
  if (is_error || !text::is_one_of(tool, "bash pwsh")) return std::nullopt;
  output = text::trim_right(output.substr(0, find_spill_note(output)));
  const std::string_view last = output.substr(output.rfind('\n') + 1);
  for (const char* start : {"[killed by ", "[stopped: ", "[timed out ", "[still running "}) {
    if (last.starts_with(start)) return std::nullopt;
  }
  return exit_code_after("[exit code: ", last).value_or(0);
}

}  // namespace

std::filesystem::path home() { return folder_from("DSH_HOME", "~/.dsh"); }

size_t find_spill_note(std::string_view result) {
  const size_t note = result.rfind("\n\n(Omitted ");
  const bool is_note = note != std::string_view::npos &&
                       text::contains(result.substr(note), "Full formatted result stored at");
  return is_note ? note : result.size();
}

// Its `read` has OpenCode v1's form, and its `str_replace_editor` inserts by line number. Newer
// releases cut at 12,500 tokens of four characters, which is the same for most text.
const Host kHost{.name = "dsh",
                 .title = "dsh",
                 .compaction = History::Compacting::kStored,
                 .keeps_reasoning = true,
                 .cut = {.bytes = 50'000, .keeps_end = true},
                 .edits_by_line_number = true,
                 .remarks = kRemarks,
                 .exit_code_in = exit_code_in,
                 .spill_folders = temporary_folder,
                 .recordings = &kRecordings,
                 .recipe = &kRecipe};

}  // namespace ctxfold::hosts::dsh
