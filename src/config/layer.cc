// Every option: its key, its values, and what a project may do with it.
#include <cmath>

#include "config/source.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "text/json.h"
#include "text/strings.h"

namespace ctxfold::config {
namespace {

namespace fs = std::filesystem;
using text::assign, text::Fields;

constexpr std::string_view kStrengths = "conservative balanced aggressive";

std::optional<Duration> read_hours(const Fields& fields, std::string_view key) {
  constexpr double kMsPerHour = 3.6e6;
  const auto hours = fields.number(key, 1e-7, 1e6);
  return hours ? std::optional(Duration(static_cast<int64_t>(std::ceil(*hours * kMsPerHour))))
               : std::nullopt;
}

std::optional<fs::path> read_path(const Fields& fields, std::string_view key,
                                  const fs::path& base) {
  const auto text = fields.text(key);
  return text ? std::optional(platform::resolve_path(*text, base)) : std::nullopt;
}

bool same_name(const std::string& a, const std::string& b) {
  return text::lowercase(a) == text::lowercase(b);
}

void read_rule_effects(const Fields& fields, Rule& rule) {
  rule.strength = fields.choice<fold::Strength>("strength", kStrengths);
  if (const auto* minimum = fields.find("minimum"); minimum != nullptr && !minimum->is_object()) {
    if (*minimum != "always")
      fields.refuse("minimum", R"("always" or an object with tokens or chars)");
    rule.always = true;
  } else if (auto limits = fields.object("minimum")) {
    rule.minimum_tokens = limits->count("tokens", 1);
    rule.minimum_chars = limits->count("chars", 1);
    limits->refuse_others();
  }
  if (auto ccr = fields.object("ccr")) {
    rule.ttl = read_hours(*ccr, "ttlHours");
    ccr->refuse_others();
  }
  if (auto retrieve = fields.object("retrieve")) {
    assign(rule.retrieve_mode, retrieve->word("defaultMode", "summary head tail full"));
    rule.retrieve_max_chars = retrieve->count("maxChars", 1);
    retrieve->refuse_others();
  }
}

Rule read_rule(const Fields& fields, size_t index) {
  Rule rule{.id = fields.text("id").value_or(text::concat("rule-", index + 1))};
  for (auto [key, globs] :
       {std::pair{"tools", &rule.tools}, {"commands", &rule.commands}, {"paths", &rule.paths}}) {
    assign(*globs, fields.texts(key));
    if (globs->empty() && fields.find(key) != nullptr)
      fields.refuse(key, "a list of at least one pattern");
  }
  if (rule.tools.empty() && rule.commands.empty() && rule.paths.empty())
    fields.refuse("tools", "given, or else commands or paths");
  const auto action = fields.word("action", "preserve compress");
  if (!action) fields.refuse("action", "one of preserve, compress");
  rule.preserve = action == "preserve";
  for (const std::string_view key : {"strength", "minimum", "ccr", "retrieve"}) {
    if (rule.preserve && fields.find(key) != nullptr)
      fields.refuse(key, "left out of a preserve rule");
  }
  read_rule_effects(fields, rule);
  fields.refuse_others();
  return rule;
}

void read_policy(const Source& root, Options& options) {
  root.exceptions("skipTools", options.skip_tools);
  root.exceptions("excludeTools", options.exclude_tools);
  root.exceptions("noFoldForTools", options.no_fold_tools);
  root.exceptions("noFoldForPatterns", options.no_fold_patterns);
  root.exceptions("excludeProviders", options.exclude_providers);
  root.section("toolPolicy", [&](const Source& policy) {
    policy.section("default", [&rule = options.default_rule](const Source& given) {
      given.word_flag("action", "preserve compress", "preserve", rule.preserve, kOnlyHigher);
      given.set("strength", rule.strength,
                given.fields.choice<fold::Strength>("strength", kStrengths));
    });
    size_t index = 0;
    auto rules =
        policy.fields.list("rules", [&](const Fields& rule) { return read_rule(rule, index++); });
    if (policy.is_project() && std::erase_if(rules, std::not_fn(&Rule::preserve)) > 0)
      policy.ignore("rules");
    options.rules.insert(options.rules.begin(), rules.begin(), rules.end());
  });
}

void read_folding(const Source& root, Options& options) {
  root.threshold("thresholdTokens", 1, options.threshold_tokens, options.project.tokens);
  root.threshold("thresholdChars", 1, options.threshold_chars, options.project.chars);
  for (const std::string_view key : {"minChars", "minMessageChars"})
    root.threshold(key, 0, options.min_chars, options.project.floor_chars);
  if (root.fields.count("maxOutputChars", 1) > kLargestOutput)
    root.fields.refuse("maxOutputChars", "at most 67108864");
  root.count("maxOutputChars", 1, options.max_output_chars, kOnlyLower);
  root.flag("includeErrors", options.include_errors, kOnlyLower);
  root.choice("markerStyle", "full compact", options.marker_style);
  fold::Settings& settings = options.settings;
  root.count("maxRows", 1, settings.max_rows);
  root.count("maxCellChars", 1, settings.max_cell_chars);
  root.count("maxSearchMatchesPerFile", 1, settings.max_matches_per_file);
  root.count("maxLogLines", 1, settings.max_log_lines);
  root.count("maxTextChars", 1, settings.max_text_chars);
  root.count("maxTabularLines", 1, settings.max_table_lines);
  root.choice("textStrategy", "auto kompress head-tail", settings.text_strategy);
  root.section("kompress", [&kompress = settings.kompress](const Source& given) {
    given.flag("enabled", kompress.enabled);
    given.count("minWords", 0, kompress.min_words);
    given.count("chunkWords", 1, kompress.chunk_words);
    given.set("scoreThreshold", kompress.score_threshold,
              given.fields.number("scoreThreshold", 0, 1));
    given.set("targetRatio", kompress.target_ratio, given.fields.number("targetRatio", 0, 1));
    given.flag("mustKeep", kompress.must_keep);
    given.count("maxWordChars", 1, kompress.max_word_chars);
  });
}

// A lower cap is no way for a project to keep less: it would evict what other projects stored.
void read_storage(const Source& root, const fs::path& worktree, Options& options) {
  Storage& storage = options.storage;
  // A checkout does not make owner-only files, so a repository cannot bring a store with decisions
  // of its own in it.
  const auto only_existing = [&](const fs::path& file, const fs::path& own) {
    std::error_code error;
    return file == own || (!storage.in_memory && is_regular_file(fs::symlink_status(file, error)) &&
                           platform::is_inside(file, worktree) && platform::is_private(file));
  };
  if (root.set("ttlHours", storage.ttl, read_hours(root.fields, "ttlHours"), kOnlyLower))
    storage.follows_transcripts = false;
  root.section("storage", [&](const Source& given) {
    given.word_flag("kind", "auto memory sqlite bun-sqlite", "memory", storage.in_memory,
                    kOnlyHigher);
    given.set("path", storage.path, read_path(given.fields, "path", worktree), only_existing);
    given.count("maxEntries", 1, storage.max_entries);
    given.count("maxBytes", 1, storage.max_bytes);
    given.word_flag("whenFull", "stop evict", "evict", storage.evicts_only_copies);
    given.set("busyTimeoutMs", storage.busy_timeout,
              std::optional<Duration>(given.fields.count("busyTimeoutMs", 0)), kOnlyLower);
  });
  root.section("ccr", [&](const Source& ccr) {
    ccr.flag("enabled", options.keep_originals, kOnlyLower);
    if (const auto persist = ccr.fields.flag("persist"))
      ccr.set("persist", storage.in_memory, std::optional(!*persist), kOnlyHigher);
    if (ccr.set("ttlMs", storage.ttl, std::optional<Duration>(ccr.fields.count("ttlMs", 1)),
                kOnlyLower))
      storage.follows_transcripts = false;
    ccr.count("maxEntries", 1, storage.max_project_entries);
  });
  root.section("outputFiles", [&](const Source& files) {
    if (const auto folders = files.fields.texts("allowedRoots")) {
      std::vector<fs::path> roots;
      for (const std::string& one : *folders)
        roots.push_back(platform::resolve_path(one, worktree));
      files.permissions("allowedRoots", options.allowed_roots, std::optional(roots),
                        platform::is_inside);
    }
    files.permissions("trustedTools", options.trusted_tools, files.fields.texts("trustedTools"),
                      same_name);
  });
}

void read_history(const Source& root, const fs::path& worktree, Options& options) {
  HistoryOptions& history = options.history;
  root.choice("invalidation", "batched immediate off", history.invalidation,
              only_to(Invalidation::kOff));
  root.word_flag("compaction", "auto off", "auto", history.compaction, kOnlyLower);
  root.flag("keepCacheWarm", history.keep_cache_warm, kOnlyLower);
  root.word_flag("boundReasoning", "keep drop", "drop", history.may_drop_reasoning, kOnlyLower);
  root.flag("pointers", history.pointers, kOnlyLower);
  root.word_flag("lineNumbers", "sparse full", "sparse", history.asks_sparse_numbers,
                 only_to(false));
  root.flag("readLifecycle", history.read_lifecycle, only_to(false));
  root.set("tools", history.file_tools, root.fields.texts("tools"));
  root.count("preserveRecentMessages", 0, history.preserve_recent_messages, kOnlyHigher);
  root.count("preserveOldestMessages", 0, history.preserve_oldest_messages, kOnlyHigher);
  root.count("minMessagesForActivation", 0, history.min_messages, kOnlyHigher);
  root.threshold("minContextTokens", 0, history.min_context_tokens, options.project.context_tokens);
  root.set("registryPath", history.registry_path, read_path(root.fields, "registryPath", worktree));
}

void read_reporting(const Source& root, const fs::path& worktree, Options& options) {
  Debug& debug = options.debug;
  root.choice("logLevel", "silent info debug", options.log_level, kFreely);
  if (const auto sink = root.fields.word("debugSink", "metadata file both")) {
    debug.to_metadata = sink != "file";
    root.set("debugSink", debug.to_file, std::optional(sink != "metadata"), kOnlyLower);
  }
  // A trace in a result's metadata holds counts and goes nowhere else.
  root.flag("debug", debug.enabled,
            [&](bool asked, bool own) { return asked <= own || !debug.to_file; });
  root.word_flag("debugLevel", "summary trace", "trace", debug.detailed, kFreely);
  root.set("debugPath", debug.path, read_path(root.fields, "debugPath", worktree));
}

ModelOverride read_override(const Fields& fields) {
  const auto price = [&](std::string_view key) { return fields.number(key, 0, 1e6).value_or(0); };
  const auto milliseconds = [&](std::string_view key) {
    return static_cast<int64_t>(60'000 * fields.number(key, 0, 1e6).value_or(0));
  };
  ModelOverride entry{fields.text("match").value_or(""),
                      {.input_price = price("inputPrice"),
                       .output_price = price("outputPrice"),
                       .cache_read_price = price("cacheReadPrice"),
                       .cache_write_price = price("cacheWritePrice"),
                       .context_limit = fields.count("contextLimit", 1).value_or(0),
                       .id = fields.text("sameAs").value_or(""),
                       .cache_lifetime_ms = milliseconds("cacheMinutes"),
                       .keeps_warm_ms = milliseconds("keepsWarmMinutes"),
                       .binds_reasoning = fields.flag("bindsReasoning")}};
  if (entry.match.empty()) fields.refuse("match", "given");
  const Model& model = entry.model;
  if (model.input_price == 0 &&
      model.output_price + model.cache_read_price + model.cache_write_price > 0)
    fields.refuse("inputPrice", "given with any other price");
  fields.refuse_others();
  return entry;
}

void read_proxy(const Source& root, Description::Proxy& proxy) {
  root.set("proxyUrl", proxy.url, root.fields.text("proxyUrl"));
  root.flag("allowRemote", proxy.allow_remote, kOnlyLower);
  root.count("timeoutMs", 1, proxy.timeout_ms, kOnlyLower);
  root.flag("renameToolCalls", proxy.rename_tool_calls, kOnlyLower);
}

}  // namespace

void apply_layer(const text::Json& layer, const fs::path& worktree, Options& options,
                 std::vector<std::string>* ignored) {
  const Source root(Fields(layer), ignored);
  root.flag("enabled", options.enabled, kOnlyLower);
  root.fields.word("engine", "native");
  const bool was_legacy = options.profile == Profile::kLegacy;
  root.choice("profile", "coding legacy lossless", options.profile, only_to(Profile::kLossless));
  // The legacy profile keeps every line number, and the lossless one would not.
  if (root.is_project() && was_legacy && options.profile == Profile::kLossless)
    options.history.asks_sparse_numbers = options.history.asks_sparse_numbers.value_or(false);
  const auto tools = root.fields.texts("extraTools");
  for (const std::string& tool : tools.value_or(Globs())) {
    if (!text::is_one_of(tool, "headroom_compress ctxlite_dump ctxlite_compact"))
      root.fields.refuse("extraTools",
                         "a list of headroom_compress, ctxlite_dump, ctxlite_compact");
  }
  root.permissions("extraTools", options.extra_tools, tools, same_name);
  read_folding(root, options);
  read_policy(root, options);
  read_storage(root, worktree, options);
  read_history(root, worktree, options);
  read_reporting(root, worktree, options);
  read_proxy(root, options.proxy);
  std::vector<ModelOverride> models = root.fields.list("models", read_override);
  models.insert(models.end(), options.models.begin(), options.models.end());
  if (models.size() > options.models.size())
    root.set("models", options.models, std::optional(models));
  root.fields.refuse_others();
}

}  // namespace ctxfold::config
