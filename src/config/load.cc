#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/json/value.hpp>

#include "config/source.h"
#include "hosts/host.h"
#include "platform/folders.h"
#include "text/digest.h"
#include "text/json.h"
#include "text/strings.h"

namespace ctxfold::config {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

fs::path user_config_file() { return platform::config_folder() / "ctxfold/config.json"; }

bool environment_flag(const char* name, const std::string& value) {
  const std::string word = text::lowercase(text::trim(value));
  if (!text::is_one_of(word, "1 true yes on 0 false no off"))
    throw Error(text::concat(name, " must be one of true, false, 1, 0, not \"", value, '"'));
  return text::is_one_of(word, "1 true yes on");
}

json::object environment_layer() {
  json::object layer;
  for (const auto& [name, key] :
       {std::pair{"HEADROOM_ENABLED", "enabled"}, {"HEADROOM_ALLOW_REMOTE", "allowRemote"}}) {
    if (const auto value = platform::environment(name)) layer[key] = environment_flag(name, *value);
  }
  for (const auto& [name, key] : {std::pair{"HEADROOM_MIN_CONTEXT_TOKENS", "minContextTokens"},
                                  {"HEADROOM_MIN_MESSAGE_CHARS", "minMessageChars"},
                                  {"HEADROOM_TIMEOUT_MS", "timeoutMs"}}) {
    const auto value = platform::environment(name);
    if (!value) continue;
    std::string_view digits = text::trim(*value);
    const auto number = text::consume_number(digits);
    if (!number || !digits.empty())
      throw Error(text::concat(name, " must be a whole number, not \"", *value, '"'));
    layer[key] = *number;
  }
  if (const auto url = platform::environment("HEADROOM_PROXY_URL")) layer["proxyUrl"] = *url;
  return layer;
}

// A round trip to a server is dear, so its thresholds are not off by default as the engine's are.
void settle_thresholds(Options& options) {
  Description::Proxy& proxy = options.proxy;
  size_t& context_tokens = options.history.min_context_tokens;
  if (options.min_chars > 0) proxy.min_message_chars = options.min_chars;
  if (context_tokens > 0) proxy.min_context_tokens = context_tokens;
  proxy.min_message_chars = std::max(proxy.min_message_chars, options.project.floor_chars);
  proxy.min_context_tokens = std::max(proxy.min_context_tokens, options.project.context_tokens);
  context_tokens = std::max(context_tokens, options.project.context_tokens);
}

void settle_history(Options& options, const hosts::Host& host) {
  HistoryOptions& history = options.history;
  const bool is_legacy = options.profile == Profile::kLegacy;
  history.sparse_numbers =
      history.asks_sparse_numbers.value_or(!is_legacy && !host.edits_by_line_number);
  history.batches =
      options.profile != Profile::kLossless && history.invalidation != Invalidation::kOff;
  history.fold_reads = history.read_lifecycle.value_or(!is_legacy);
  history.fold_dead_at_once = history.batches && history.invalidation == Invalidation::kImmediate;
  history.fold_new_stale_reads = history.batches && history.read_lifecycle.value_or(false);
  history.marker_style = options.marker_style;
}

bool was_deleted_in_host(const store::Transcript& transcript) {
  const auto was_deleted = hosts::find_host(transcript.host).was_deleted;
  return was_deleted != nullptr && was_deleted(transcript.path, transcript.conversation);
}

// Applies one source after another.
struct Loader {
  Options& options;
  const fs::path& worktree;
  bool passes_over_faults;

  void naming_source(const std::string& source, auto read) const {
    try {
      read();
    } catch (const Error& error) {
      if (!passes_over_faults)
        throw Error(text::concat("invalid configuration in ", source, ": ", error.what()));
    }
  }

  void apply(const json::value& layer, std::vector<std::string>* ignored = nullptr) const {
    if (!passes_over_faults || !layer.is_object())
      return apply_layer(layer, worktree, options, ignored);
    // One key at a time, so that a wrong one does not hide where the store is.
    for (const auto& [key, value] : layer.get_object()) {
      const json::value alone = json::object{{key, value}};
      naming_source("", [&] { apply_layer(alone, worktree, options, ignored); });
    }
  }

  void apply_file(const fs::path& file, std::vector<std::string>* ignored = nullptr) const {
    naming_source(file.string(), [&] {
      const std::optional<json::value> layer = text::read_json_file(file);
      if (!layer) return;
      options.files.push_back(file.string());
      apply(*layer, ignored);
    });
  }

  void apply_project_file() const {
    const fs::path file = worktree / ".ctxfold.json";
    std::vector<std::string> ignored;
    apply_file(file, &ignored);
    if (ignored.empty()) return;
    options.warnings.push_back(text::concat(
        file.string(),
        " may only ask for less than your own configuration, so ctxfold ignores its ",
        boost::join(ignored, ", "), ". You can set that in ", user_config_file().string()));
  }
};

}  // namespace

Options load_options(const Setup& setup) {
  const fs::path worktree =
      fs::absolute(setup.worktree.empty() ? "." : setup.worktree).lexically_normal();
  Options options;
  options.allowed_roots = {worktree};
  for (const std::string& folder : setup.spill_folders) options.allowed_roots.emplace_back(folder);
  if (const auto spill_folders = hosts::find_host(setup.host).spill_folders)
    std::ranges::move(spill_folders(), std::back_inserter(options.allowed_roots));
  options.storage.path = platform::state_folder() / "ctxfold/store.sqlite";
  options.storage.was_deleted = was_deleted_in_host;
  options.debug.path = worktree / ".headroom/debug.ndjson";
  const Loader loader{options, worktree, setup.replay_only};
  if (setup.use_environment) {
    loader.naming_source("the environment", [&] {
      options.enabled = !environment_flag("CTXFOLD_DISABLE",
                                          platform::environment("CTXFOLD_DISABLE").value_or("0"));
    });
    if (!options.enabled) return options;
    options.history.registry_path = platform::home_folder() / ".ctxlite/compactions.json";
    loader.apply_file(user_config_file());
    loader.apply_project_file();
    loader.naming_source("the environment", [&] { loader.apply(environment_layer()); });
  }
  for (const std::string& layer : {setup.options, setup.overrides})
    loader.naming_source("the options", [&] { loader.apply(text::parse_leniently(layer)); });
  settle_thresholds(options);
  settle_history(options, hosts::find_host(setup.host));
  if (options.storage.max_project_entries != SIZE_MAX)
    options.storage.project = text::digest_of_fields({setup.host, worktree.string()});
  // What could not be read may have asked for a store in memory.
  if (std::error_code error; setup.replay_only && !fs::exists(options.storage.path, error))
    options.storage.in_memory = true;
  if (setup.unsaved) options.storage.reads_saved = !std::exchange(options.storage.in_memory, true);
  // A root is where it led when it was checked, whatever link is put in its place later.
  for (fs::path& root : options.allowed_roots) {
    std::error_code error;
    if (fs::path real = fs::weakly_canonical(root, error); !error) root = std::move(real);
  }
  return options;
}

}  // namespace ctxfold::config
