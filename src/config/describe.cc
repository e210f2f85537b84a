#include "config/describe.h"

#include "config/policy.h"

namespace ctxfold::config {
namespace {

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

Description describe(const Options& options) {
  const Storage& storage = options.storage;
  return {
      .enabled = options.enabled,
      .fewest_bytes = options.debug.enabled ? 0 : fewest_foldable_bytes(options),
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
