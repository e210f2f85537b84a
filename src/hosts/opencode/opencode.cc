#include "hosts/opencode/opencode.h"

#include <array>

namespace ctxfold::hosts::opencode {
namespace {

using enum RemarkForm::Kind;

constexpr auto kV1Tools = std::to_array<Tool>({
    {"read", Action::kRead, "<path>", "", LineNumbers::kColon, true},
    {"read", Action::kRead, "", "filePath", LineNumbers::kAny, true},
});
constexpr std::array kV2Tools{
    Tool{"read", Action::kRead, "Read file ", "path", LineNumbers::kColon, true}};

constexpr auto kV1Remarks = std::to_array<RemarkForm>({
    {"<shell_metadata>", kClosing, "</shell_metadata>"},
    {"<bash_metadata>", kClosing, "</bash_metadata>"},
    {"(output capped *)", kCut},
    {"Full output saved to*", kCut},
});
constexpr auto kV2Remarks = std::to_array<RemarkForm>({
    {"Command exceeded timeout of *", kClosing},
    {"Exited with code *"},
});

constexpr auto kV1Routes = std::to_array<ForgivingRoute>({
    {"anthropic", "", "*mythos-5?1*"},
    {"*", "@ai-sdk/anthropic", "*mythos-5?1*"},
    {"*", "@ai-sdk/google-vertex/anthropic", "*mythos-5?1*"},
    {"*", "@ai-sdk/amazon-bedrock", "*mythos-5?1*"},
});
constexpr auto kV2Routes =
    std::to_array<ForgivingRoute>({{"anthropic", "*", ""}, {"amazon-bedrock", "*", ""}});

constexpr Remedies kV2Remedies{
    .longer_cache =
        R"(In opencode.json, under providers.anthropic.settings: "cache": {"ttl": "1h"})",
    .warm_cache = R"(In opencode.json: "warming": true)",
    .warm_minutes = 30};

std::vector<std::filesystem::path> spill_folders() {
  return {data_folder() / "tool-output", data_folder() / "shell"};
}

}  // namespace

std::filesystem::path data_folder() {
  return folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode";
}

const Host kV1{.name = "opencode-v1",
               .title = "OpenCode",
               .cut = kUsualCut,
               .tools = kV1Tools,
               .remarks = kV1Remarks,
               .forgiving_routes = kV1Routes,
               .spill_folders = spill_folders,
               .was_deleted = was_deleted,
               .recordings = &kRecordings,
               .recipe = &kRecipe};

// It shares v1's folders and configuration, so v1's reader and recipe serve both.
const Host kV2{.name = "opencode-v2",
               .title = "OpenCode",
               .cut = kUsualCut,
               .tools = kV2Tools,
               .remarks = kV2Remarks,
               .forgiving_routes = kV2Routes,
               .remedies = kV2Remedies,
               .spill_folders = spill_folders,
               .was_deleted = was_deleted};

}  // namespace ctxfold::hosts::opencode
