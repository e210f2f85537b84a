#include "hosts/claude_code/claude_code.h"

#include <array>

#include "install/recipe.h"
#include "platform/process.h"

namespace ctxfold::hosts::claude_code {
namespace {

using namespace install;
namespace fs = std::filesystem;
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

// Claude Code keeps records of its plugins beside its settings, so only its own command changes
// them. It installs from marketplaces; ctxfold's is the plugin's folder, which it reads in place.
constexpr const char* kPluginId = "ctxfold@ctxfold";

fs::path settings_file(bool project, const char* name = "settings.json") {
  return (project ? fs::current_path() / ".claude" : home()) / name;
}

// The folder of ctxfold's marketplace in a list of them; empty if it is not there.
fs::path marketplace_in(const Json& marketplaces) {
  return string_of(member_of(member_of(marketplaces, "ctxfold"), "source"), "path");
}

// The host knows each marketplace once, whichever settings declare it.
fs::path known_marketplace() {
  return marketplace_in(read_manifest(home() / "plugins/known_marketplaces.json"));
}

struct Settings {
  explicit Settings(const fs::path& file) {
    const Json settings = read_manifest(file);
    enabled = member_of(member_of(settings, "enabledPlugins"), kPluginId);
    marketplace = marketplace_in(member_of(settings, "extraKnownMarketplaces"));
  }
  Json enabled;  // null if the plugin is not listed
  fs::path marketplace;
};

void run_claude(const Order& order, std::vector<std::string> words) {
  words.insert(words.begin(), {"claude", "plugin"});
  words.insert(words.end(), {"--scope", order.project ? "project" : "user"});
  run_or_tell(order, std::move(words));
}

void install_in_claude(const Order& order) {
  const fs::path file = settings_file(order.project);
  const fs::path plugin = order.package / "dist" / "claude-code";
  const Settings settings(file);
  std::error_code error;
  const bool is_listed = fs::equivalent(settings.marketplace, plugin, error) &&
                         fs::equivalent(known_marketplace(), plugin, error);
  if (is_listed && settings.enabled == true)
    return order.say("already installed in " + file.string());
  if (!is_listed) run_claude(order, {"marketplace", "add", plugin.string()});
  run_claude(order, {settings.enabled == false ? "enable" : "install", kPluginId});
}

void uninstall_from_claude(const Order& order) {
  const Settings settings(settings_file(order.project));
  if (!settings.enabled.is_null()) run_claude(order, {"uninstall", kPluginId});
  if (!settings.marketplace.empty()) run_claude(order, {"marketplace", "remove", "ctxfold"});
  if (settings.enabled.is_null() && settings.marketplace.empty()) say_not_listed(order);
}

std::vector<Wiring> claude_wirings() {
  std::vector<Wiring> found;
  for (const fs::path& file :
       {settings_file(false), settings_file(true), settings_file(true, "settings.local.json")}) {
    const Settings settings(file);
    if (settings.enabled.is_null() || (!found.empty() && found.back().source == file)) continue;
    found.push_back({.source = file,
                     .name = "ctxfold",
                     .folder = known_marketplace().parent_path().parent_path(),
                     .is_off = settings.enabled == false});
  }
  return found;
}

bool has_claude() { return platform::is_on_path("claude"); }

constexpr Recipe kRecipe{"claude",
                         "dist/claude-code/hooks/register.js",
                         has_claude,
                         install_in_claude,
                         uninstall_from_claude,
                         claude_wirings,
                         "2.1.337"};

}  // namespace

fs::path home() { return folder_from("CLAUDE_CONFIG_DIR", "~/.claude"); }
std::vector<fs::path> project_folders() { return {home() / "projects"}; }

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
