#include "config/describe.h"

#include <algorithm>

#include "config/policy.h"
#include "platform/folders.h"
#include "text/glob.h"

namespace ctxfold::config {
namespace {

bool trusts_shell_spills(const Setup& setup, const Options& options) {
  const auto is_allowed = [&](const std::string& folder) {
    return std::ranges::any_of(options.allowed_roots,
                               [&](const auto& root) { return platform::is_inside(folder, root); });
  };
  return text::any_glob_matches(options.trusted_tools, "bash") &&
         std::ranges::any_of(setup.spill_folders, is_allowed);
}

// A round trip to a server is dear, so its thresholds are not off by default as the engine's are.
Description::Proxy describe_proxy(const Options& options) {
  constexpr size_t kMessageChars = 2000;
  constexpr size_t kContextTokens = 10'000;
  const size_t context_tokens = options.history.min_context_tokens;
  return {.url = options.proxy.url,
          .allow_remote = options.proxy.allow_remote,
          .timeout_ms = options.proxy.timeout_ms,
          .rename_tool_calls = options.proxy.rename_tool_calls,
          .min_message_chars = options.min_chars > 0 ? options.min_chars : kMessageChars,
          .min_context_tokens = context_tokens > 0 ? context_tokens : kContextTokens};
}

}  // namespace

Description describe(const Setup& setup, const Options& options) {
  const Storage& storage = options.storage;
  return {
      .enabled = options.enabled,
      .fewest_bytes = options.debug.enabled ? 0 : fewest_foldable_bytes(options),
      .trusts_shell_spills = trusts_shell_spills(setup, options),
      .exclude_providers = options.exclude_providers,
      .storage = {storage.in_memory, storage.path.string(),
                  std::min(storage.max_entries, storage.max_project_entries.value_or(SIZE_MAX)),
                  storage.ttl.count(), storage.in_memory ? "" : storage.path.string() + "-sent"},
      .proxy = describe_proxy(options),
      .config_files = options.files,
      .warnings = options.warnings,
      .mark_openings = {"[… ", "[ctxfold"}};
}

}  // namespace ctxfold::config
