#include "hosts/dsh/dsh.h"

#include <algorithm>
#include <array>

#include "ctxfold/ctxfold.h"
#include "install/recipe.h"
#include "platform/process.h"
#include "text/strings.h"

namespace ctxfold::hosts::dsh {
namespace {

using namespace install;
namespace fs = std::filesystem;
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

// DeepSeek Harness keeps plugins by profile, and only its own command keeps a profile consistent.
fs::path profiles_folder() { return home() / "profiles"; }

std::vector<std::string> existing_profiles() {
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(profiles_folder(), error)) {
    if (fs::exists(entry.path() / "package.json", error))
      names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<Wiring> bundles_of(const std::string& profile) {
  const fs::path file = profiles_folder() / profile / "package.json";
  const Json manifest = read_manifest(file);
  std::vector<Wiring> bundles;
  for (const Json& bundle : items_of(member_of(member_of(manifest, "dsh"), "profile"), "bundles")) {
    const std::string name = text_in(bundle);
    bundles.push_back({file, name, file.parent_path() / "node_modules" / name, "", profile});
  }
  return bundles;
}

std::optional<fs::path> installed_folder(const std::string& profile) {
  const std::vector<Wiring> bundles = bundles_of(profile);
  const auto own = std::ranges::find(bundles, "ctxfold", &Wiring::name);
  return own == bundles.end() ? std::nullopt : std::optional(own->folder);
}

void run_plugin_command(const Order& order, const std::string& profile, const char* verb,
                        const std::string& package) {
  std::vector<std::string> command{"dsh", "plugin", "--profile", profile, verb, package};
  // Where dsh links itself for those who start it through npx.
  const fs::path script = profiles_folder() / "node_modules/@deepseek-ai/dsh/lib/bin.js";
  if (!platform::is_on_path("dsh") && fs::exists(script)) {
    command[0] = script.string();
    command.insert(command.begin(), "node");
  }
  run_or_tell(order, std::move(command));
}

std::vector<std::string> chosen_profiles(const Order& order) {
  if (order.project) throw Error("it has no configuration by project; leave out --project");
  return order.profile.empty() ? existing_profiles() : std::vector{order.profile};
}

void install_in_dsh(const Order& order) {
  std::vector<std::string> profiles = chosen_profiles(order);
  if (profiles.empty()) profiles = {"web"};
  for (const std::string& profile : profiles) {
    std::error_code error;
    if (fs::equivalent(installed_folder(profile).value_or(""), order.package, error)) {
      order.say("already installed in profile " + profile);
    } else {
      // A copy would miss upgrades, and an engine that is built later.
      run_plugin_command(order, profile, "add", "link:" + order.package.string());
    }
  }
}

void uninstall_from_dsh(const Order& order) {
  std::vector<std::string> profiles = chosen_profiles(order);
  std::erase_if(profiles, [](const std::string& profile) { return !installed_folder(profile); });
  if (profiles.empty()) order.say("not installed");
  for (const std::string& profile : profiles)
    run_plugin_command(order, profile, "remove", "ctxfold");
}

std::vector<Wiring> dsh_wirings() {
  std::vector<Wiring> found;
  for (const std::string& profile : existing_profiles())
    std::ranges::move(bundles_of(profile), std::back_inserter(found));
  return found;
}

bool has_dsh() { return platform::is_on_path("dsh") || fs::exists(profiles_folder()); }

constexpr Recipe kRecipe{
    "dsh", "dist/dsh.js", has_dsh, install_in_dsh, uninstall_from_dsh, dsh_wirings, "", true};

}  // namespace

fs::path home() { return folder_from("DSH_HOME", "~/.dsh"); }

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
