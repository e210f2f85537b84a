#include "config/load.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "config/layer.h"
#include "platform/folders.h"
#include "text/json_file.h"
#include "text/strings.h"

namespace ctxfold::config {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

fs::path user_config_file() { return platform::config_folder() / "ctxfold/config.json"; }

template <typename Read>
void naming_source(const std::string& source, Read read) {
  try {
    read();
  } catch (const Error& error) {
    throw Error(text::concat("invalid configuration in ", source, ": ", error.what()));
  }
}

// A project's file comes with a repository that anyone may have written.
void refuse_widening(const Options& before, const Options& after, const fs::path& worktree) {
  const auto require = [](bool holds, std::string_view key, std::string_view limit) {
    if (!holds)
      throw Error(
          text::concat(key, ' ', limit, "; set it in ", user_config_file().string(), " instead"));
  };
  for (const fs::path& root : after.allowed_roots) {
    const auto covers = [&](const fs::path& allowed) { return platform::is_inside(root, allowed); };
    require(std::ranges::any_of(before.allowed_roots, covers), "outputFiles.allowedRoots",
            "can only be narrowed by a project");
  }
  for (const std::string& tool : after.trusted_tools) {
    const auto same = [&](const std::string& trusted) {
      return text::lowercase(trusted) == text::lowercase(tool);
    };
    require(std::ranges::any_of(before.trusted_tools, same), "outputFiles.trustedTools",
            "can only be narrowed by a project");
  }
  const auto stays_inside = [&](std::string_view key, const fs::path& was, const fs::path& is) {
    require(was == is || platform::is_inside(is, worktree), key, "must stay inside the project");
  };
  stays_inside("storage.path", before.storage.path, after.storage.path);
  stays_inside("debugPath",
               after.debug.to_file && !before.debug.to_file ? fs::path() : before.debug.path,
               after.debug.path);
  stays_inside("registryPath", before.history.registry_path, after.history.registry_path);
  // Eviction takes any project's originals, so caps are for the store's owner to lower.
  const bool shares_store = !after.storage.in_memory && after.storage.path == before.storage.path;
  constexpr std::string_view kShared = "cannot be lowered without a storage.path of the project's";
  require(!shares_store || after.storage.max_entries >= before.storage.max_entries,
          "storage.maxEntries", kShared);
  require(!shares_store || after.storage.max_bytes >= before.storage.max_bytes, "storage.maxBytes",
          kShared);
  require(before.proxy.url == after.proxy.url, "proxyUrl", "cannot be set by a project");
  require(before.proxy.allow_remote || !after.proxy.allow_remote, "allowRemote",
          "cannot be set by a project");
}

bool environment_flag(const char* name, const std::string& value) {
  const std::string word = text::lowercase(text::trim(value));
  if (!text::is_one_of(word, "1 true yes on 0 false no off")) {
    throw Error(text::concat(name, " must be one of true, false, 1, 0, not \"", value, '"'));
  }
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

void apply_file(const fs::path& file, const fs::path& worktree, bool trusted, Options& options) {
  naming_source(file.string(), [&] {
    const auto layer = text::read_json_file(file);
    if (!layer) return;
    options.files.push_back(file.string());
    const Options before = options;
    apply_layer(*layer, worktree, options);
    if (!trusted) refuse_widening(before, options, worktree);
  });
}

}  // namespace

Options load_options(const Setup& setup) {
  const fs::path worktree =
      fs::absolute(setup.worktree.empty() ? "." : setup.worktree).lexically_normal();
  Options options;
  options.allowed_roots = {worktree};
  for (const std::string& folder : setup.spill_folders) options.allowed_roots.emplace_back(folder);
  options.storage.path = platform::state_folder() / "ctxfold/store.sqlite";
  options.debug.path = worktree / ".headroom/debug.ndjson";
  if (setup.use_environment) {
    bool disabled = false;
    naming_source("the environment", [&] {
      disabled = environment_flag("CTXFOLD_DISABLE",
                                  platform::environment("CTXFOLD_DISABLE").value_or("0"));
    });
    options.enabled = !disabled;
    if (disabled) return options;
    options.history.registry_path = platform::home_folder() / ".ctxlite/compactions.json";
    apply_file(user_config_file(), worktree, true, options);
    apply_file(worktree / ".ctxfold.json", worktree, false, options);
    naming_source("the environment", [&] { apply_layer(environment_layer(), worktree, options); });
  }
  naming_source("the options", [&] {
    for (const std::string& layer : {setup.options, setup.overrides})
      apply_layer(text::parse_leniently(layer), worktree, options);
  });
  // A root is where it led when it was checked, whatever link is put in its place later.
  for (fs::path& root : options.allowed_roots) {
    std::error_code error;
    if (fs::path real = fs::weakly_canonical(root, error); !error) root = std::move(real);
  }
  return options;
}

}  // namespace ctxfold::config
