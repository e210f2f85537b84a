#include "hosts/claude_code/claude_code.h"

#include <array>

namespace ctxfold::hosts::claude_code {
namespace {

using enum RemarkForm::Kind;

constexpr auto kTools = std::to_array<Tool>({
    {"read", Action::kRead, "", "file_path", LineNumbers::kTab, true},
    // Some releases answer these with numbered lines of the file.
    {"edit multiedit write", Action::kEdit, "The file ", "", LineNumbers::kTab, true},
});

constexpr auto kRemarks = std::to_array<RemarkForm>({
    {"<persisted-output>", kCut},
    {"</persisted-output>", kCut},
    {"Output too large*", kCut},
    {"Exit code *"},
    {"Command running in background*"},
    {"Shell cwd was reset to *"},
});

constexpr Remedies kRemedies{
    .longer_cache = R"(In ~/.claude/settings.json: "promptCacheTtl": "1h")",
    .shorter_cache = R"(In ~/.claude/settings.json: "promptCacheTtl": "5m")",
    .warm_cache = R"(In ~/.config/ctxfold/config.json: "keepCacheWarm": true)",
    .servers = "In Claude Code: /mcp, choose the server, then Disable",
    .plugins = "In Claude Code: /plugin disable NAME, unless you need its hooks or agents",
    .skills = R"(In ~/.claude/settings.json, which leaves them as commands: "skillOverrides": )"};

std::optional<int> exit_code_in(std::string_view /*tool*/, std::string_view text, bool is_error) {
  return is_error ? exit_code_after("Exit code ", text) : std::nullopt;
}

}  // namespace

std::filesystem::path home() { return folder_from("CLAUDE_CONFIG_DIR", "~/.claude"); }
std::vector<std::filesystem::path> project_folders() { return {home() / "projects"}; }

// Before the hook, it replaces a command's output of over 30,000 characters with a preview.
const Host kHost{.name = "claude-code",
                 .title = "Claude Code",
                 .reach = Reach::kArrivals,
                 .compaction = History::Compacting::kStored,
                 .summarises_at = 380'000,
                 .tools = kTools,
                 .remarks = kRemarks,
                 .exit_code_in = exit_code_in,
                 .remedies = kRemedies,
                 .spill_folders = project_folders,
                 .recordings = &kRecordings,
                 .recipe = &kRecipe};

}  // namespace ctxfold::hosts::claude_code
