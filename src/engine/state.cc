#include "engine/state.h"

#include <algorithm>
#include <filesystem>

#include "config/policy.h"
#include "engine/compaction/records.h"
#include "store/retrieval.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

Setup with_absolute_worktree(Setup setup) {
  if (setup.worktree.empty() || setup.worktree == ".")
    setup.worktree = std::filesystem::current_path().string();
  return setup;
}

Description describe(const config::Options& options, const std::vector<ToolDefinition>& tools) {
  size_t definition_tokens = 0;
  for (const auto& [name, purpose, parameters] : tools)
    definition_tokens += text::estimate_tokens(text::concat(name, purpose, parameters));
  const config::Storage& storage = options.storage;
  return {
      .enabled = options.enabled,
      .fewest_bytes = options.debug.enabled ? 0 : fewest_foldable_bytes(options),
      .exclude_providers = options.exclude_providers,
      .definition_tokens = definition_tokens,
      .storage = {storage.in_memory, storage.path.string(),
                  std::min(storage.max_entries, storage.max_project_entries), storage.ttl.count(),
                  storage.in_memory ? "" : storage.path.string() + "-sent"},
      .proxy = options.proxy,
      .config_files = options.files,
      .warnings = options.warnings,
      .mark_openings = {"[… ", "[ctxfold"}};
}

}  // namespace

std::string checked_hash(std::string_view given) {
  given = text::trim(given);
  text::consume(given, "hash=");
  text::consume(given, "hr:");
  if (given.ends_with(']')) given.remove_suffix(1);
  std::string hash = text::lowercase(given);
  if (text::is_digest(hash)) return hash;
  throw Error(text::concat('"', text::abbreviate(given, 60),
                           "\" is not a hash: give the 24 hex digits that end a marker"));
}

State::State(const Setup& given)
    : setup(with_absolute_worktree(given)),
      options(config::load_options(setup)),
      tools(tool_definitions(options)),
      description(describe(options, tools)) {}

models::Terms State::terms_of(Model model, const models::Observed& observed) const {
  if (model.id.empty()) model.id = observed.last_writer;
  return models::terms_of(config::with_overrides(std::move(model), options.models), observed,
                          setup.host);
}

Retrieved State::retrieve(const Retrieval& retrieval) {
  const std::string conversation = retrieval.conversation.value_or("");
  const auto miss = [&](std::string why) {
    telemetry.add(conversation, {.misses = 1});
    return Retrieved{.text = std::move(why)};
  };
  store::retrieval_mode(retrieval, {});  // a wrong mode is the first thing to say
  std::string hash;
  try {
    hash = checked_hash(retrieval.hash);
  } catch (const Error& error) {
    return miss(text::concat(error.what(), '.'));
  }
  Lookup lookup;
  std::exception_ptr failure;
  try {
    lookup = store.read(&Store::get, retrieval.conversation, hash);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (lookup.status != Lookup::Status::kFound) {
    conversations.visit(conversation, [&](Conversation& known) {
      text::assign(lookup, known.recover_original(hash));
    });
  }
  if (lookup.status != Lookup::Status::kFound && failure) std::rethrow_exception(failure);
  if (lookup.status != Lookup::Status::kFound)
    return miss(store::explain_miss(hash, lookup.status));
  add_earlier_parts(*this, retrieval.conversation, lookup);
  Retrieved found{true, store::read_part(retrieval, lookup.entry, lookup.original),
                  lookup.entry.tool};
  const std::string mode = store::retrieval_mode(retrieval, lookup.entry);
  const size_t tokens = text::estimate_tokens(found.text);
  telemetry.add(conversation, {.retrievals = 1, .retrieved_tokens = static_cast<int64_t>(tokens)},
                lookup.entry.tool, lookup.entry.strategy);
  telemetry.note(conversation, [&](Activity& activity) {
    activity.retrieved_tokens[mode] += tokens;
    activity.full_retrievals += mode == "full" ? 1 : 0;
  });
  return found;
}

}  // namespace ctxfold::engine
