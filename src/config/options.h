// Every option, after the four plugins' spellings have been read into one form.
#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "fold/marker.h"
#include "fold/request.h"
#include "history/settings.h"
#include "store/store.h"

namespace ctxfold::config {

using Globs = std::vector<std::string>;
using Duration = std::chrono::milliseconds;

enum class Profile { kCoding, kLegacy, kLossless };
enum class Invalidation { kBatched, kImmediate, kOff };
enum class LogLevel { kSilent, kInfo, kDebug };

struct Rule {
  std::string id;
  Globs tools, commands, paths;  // a call must match each list that is given
  bool preserve = false;
  std::optional<fold::Strength> strength;
  bool always = false;
  std::optional<size_t> minimum_tokens, minimum_chars;
  std::optional<Duration> ttl;
  std::string retrieve_mode;
  std::optional<size_t> retrieve_max_chars;
};

struct Storage : store::Limits {
  bool in_memory = false;
  std::filesystem::path path;
  bool reads_saved = false;  // a store in memory looks up what it lacks at `path`
};

struct Debug {
  bool enabled = false;
  bool detailed = false;
  bool to_metadata = true;
  bool to_file = false;
  std::filesystem::path path;
};

// With the planner's own settings, some of which follow from these once all sources are read.
struct HistoryOptions : history::Settings {
  Invalidation invalidation = Invalidation::kBatched;
  bool compaction = true;
  bool keep_cache_warm = false;
  bool may_drop_reasoning = false;
  std::optional<bool> asks_sparse_numbers;
  std::optional<bool> read_lifecycle;
  std::filesystem::path registry_path;
};

// What the user knows better than the host and the catalogue. Zero leaves a figure as it is.
struct ModelOverride {
  std::string match;  // a glob for the id, or for "provider/id"
  Model model;
};

// Sizes below which a project wants nothing changed. They stand apart from the user's thresholds,
// because setting one of those also lets smaller savings do.
struct ProjectMinimums {
  size_t tokens = 0, chars = 0, floor_chars = 0, context_tokens = 0;
};

struct Options {
  bool enabled = true;
  Profile profile = Profile::kCoding;
  std::optional<size_t> threshold_tokens, threshold_chars;
  size_t min_chars = 0;
  ProjectMinimums project;
  size_t max_output_chars = kLargestOutput;
  bool include_errors = false;
  bool keep_originals = true;  // without them, nothing may be changed
  fold::Settings settings;
  fold::MarkerStyle marker_style = fold::MarkerStyle::kFull;

  std::vector<Rule> rules;
  Rule default_rule{.id = "default"};
  Globs skip_tools, exclude_tools, no_fold_tools, no_fold_patterns;
  std::vector<std::string> exclude_providers;
  std::vector<ModelOverride> models;

  std::vector<std::filesystem::path> allowed_roots;  // with their links resolved
  Globs trusted_tools{"bash", "shell", "pwsh"};

  std::vector<std::string> extra_tools;
  LogLevel log_level = LogLevel::kInfo;
  Storage storage;
  Debug debug;
  HistoryOptions history;
  Description::Proxy proxy{.timeout_ms = 40'000,
                           .rename_tool_calls = true,
                           .min_message_chars = 2000,
                           .min_context_tokens = 10'000};

  std::vector<std::string> files;  // that these were read from
  std::vector<std::string> warnings;

  bool excludes(const std::string& provider) const {
    return std::ranges::count(exclude_providers, provider) > 0;
  }
};

// The defaults, overlaid in turn by the user's file, the project's file, the environment and
// `setup.options`. Throws an Error that names the source, the key and the allowed values.
Options load_options(const Setup& setup);

}  // namespace ctxfold::config
