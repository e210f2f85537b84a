#include "config/policy.h"

#include <algorithm>

#include "fold/gate.h"
#include "text/strings.h"

namespace ctxfold::config {
namespace {

// A pattern may name the whole path or any tail of it, so "src/*.c" matches "/repo/src/a.c".
bool any_path_matches(const Globs& patterns, const std::vector<std::string>& paths) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(paths, [&](const std::string& path) {
      return text::glob_matches(pattern, path) || text::glob_matches("*/" + pattern, path);
    });
  });
}

bool matches(const Rule& rule, std::string_view tool, const calls::Call& call) {
  return (rule.tools.empty() || text::any_glob_matches(rule.tools, tool)) &&
         (rule.commands.empty() ||
          (!call.command.empty() &&
           text::any_glob_matches(rule.commands, text::trim(call.command)))) &&
         (rule.paths.empty() || any_path_matches(rule.paths, call.paths));
}

bool is_skipped(const Options& options, std::string_view tool, const calls::Call& call) {
  const auto names_tool = [&](const Globs* globs) { return text::any_glob_matches(*globs, tool); };
  const auto lists = {&options.skip_tools, &options.exclude_tools, &options.no_fold_tools,
                      &options.no_fold_patterns};
  return std::ranges::any_of(lists, names_tool) ||
         any_path_matches(options.no_fold_patterns, call.paths);
}

Policy find_rule(const Options& options, std::string_view tool, const calls::Call& call) {
  static const Rule recursion{.id = "own-tools", .preserve = true};
  static const Rule skipped{.id = "skip-list", .preserve = true};
  static const Rule context{.id = "ctx-tools", .preserve = true};
  static const Rule exact{.id = "exact-content", .preserve = true};
  // Written by or for a model: instructions, the user's answers, plans and subagents' reports.
  static const Rule directive{.id = "directive-content", .preserve = true};
  if (calls::is_own_tool(tool)) return {&recursion};
  for (const Rule& rule : options.rules) {
    if (matches(rule, tool, call)) return {&rule, true};
  }
  if (is_skipped(options, tool, call)) return {&skipped, true};
  switch (calls::action_of(tool)) {
    case calls::Action::kShortened:
      return {&context, true};
    case calls::Action::kRead:
    case calls::Action::kEdit:
      return {&exact, options.default_rule.preserve};
    case calls::Action::kTodo:
    case calls::Action::kDirective:
    case calls::Action::kReport:
      return {&directive, options.default_rule.preserve};
    default:
      return {&options.default_rule, options.default_rule.preserve};
  }
}

bool sets_minimum(const Rule& rule) {
  return rule.always || rule.minimum_tokens || rule.minimum_chars;
}

bool sets_minimum(const Options& options) {
  return options.threshold_tokens || options.threshold_chars || options.min_chars > 0;
}

}  // namespace

Policy policy_for(const Options& options, std::string_view tool, const calls::Call& call) {
  Policy policy = find_rule(options, tool, call);
  const Rule& rule = *policy.rule;
  policy.strength =
      rule.strength.value_or(options.default_rule.strength.value_or(fold::Strength::kBalanced));
  policy.any_saving = sets_minimum(rule) || sets_minimum(options);
  const bool legacy = options.profile == Profile::kLegacy;
  if (!rule.always) {
    policy.floor_chars = options.min_chars;
    policy.minimum_tokens =
        rule.minimum_tokens.value_or(options.threshold_tokens.value_or(legacy ? 2000 : 25));
    policy.minimum_chars =
        rule.minimum_chars.value_or(options.threshold_chars.value_or(legacy ? 8000 : 25));
  }
  policy.floor_chars = std::max(policy.floor_chars, options.project.floor_chars);
  policy.minimum_tokens = std::max(policy.minimum_tokens, options.project.tokens);
  policy.minimum_chars = std::max(policy.minimum_chars, options.project.chars);
  return policy;
}

void apply_rule(const Rule& rule, const calls::Call& call, store::Entry& entry) {
  entry.rule = rule.id;
  entry.ttl = rule.ttl;
  entry.default_mode = rule.retrieve_mode;
  entry.max_chars = rule.retrieve_max_chars.value_or(0);
  entry.subject = call.subject;
}

size_t fewest_foldable_bytes(const Options& options) {
  const bool by_rule =
      std::ranges::any_of(options.rules, [](const Rule& rule) { return sets_minimum(rule); });
  return std::max(std::ranges::any_of(options.rules, &Rule::always) ? 0 : options.min_chars,
                  fold::fewest_bytes_worth_folding(by_rule || sets_minimum(options)));
}

bool always_preserved(const Options& options, std::string_view tool) {
  const auto may_compress = [&](const Rule& rule) {
    return !rule.preserve && (rule.tools.empty() || text::any_glob_matches(rule.tools, tool));
  };
  return find_rule(options, tool, {}).rule->preserve &&
         (calls::is_own_tool(tool) || std::ranges::none_of(options.rules, may_compress));
}

Model with_overrides(Model model, const std::vector<ModelOverride>& overrides) {
  const auto found = std::ranges::find_if(overrides, [&](const ModelOverride& entry) {
    return text::glob_matches(entry.match, model.id) ||
           text::glob_matches(entry.match, model.provider + '/' + model.id);
  });
  if (found == overrides.end()) return model;
  const Model& given = found->model;
  // Prices mean something only in relation to each other, so they go together.
  if (given.input_price > 0) {
    model.input_price = given.input_price;
    model.output_price = given.output_price;
    model.cache_read_price = given.cache_read_price;
    model.cache_write_price = given.cache_write_price;
  }
  if (given.context_limit > 0) model.context_limit = given.context_limit;
  if (!given.id.empty()) model.id = given.id;
  if (given.cache_lifetime_ms > 0) model.cache_lifetime_ms = given.cache_lifetime_ms;
  if (given.keeps_warm_ms > 0) model.keeps_warm_ms = given.keeps_warm_ms;
  if (given.binds_reasoning) model.binds_reasoning = given.binds_reasoning;
  return model;
}

}  // namespace ctxfold::config
