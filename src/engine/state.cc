#include "engine/state.h"

#include <filesystem>

#include "config/load.h"
#include "config/policy.h"
#include "engine/compaction/records.h"
#include "engine/conversations/originals.h"
#include "engine/tools/tools.h"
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

Description describe_with(const std::vector<ToolDefinition>& tools,
                          const config::Options& options) {
  Description description = config::describe(options);
  for (const auto& [name, purpose, parameters] : tools)
    description.definition_tokens += text::estimate_tokens(text::concat(name, purpose, parameters));
  return description;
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
      description(describe_with(tools, options)) {}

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
      text::assign(lookup, recover_original(*this, conversation, known.transcript(), hash));
    });
  }
  if (lookup.status != Lookup::Status::kFound && failure) std::rethrow_exception(failure);
  if (lookup.status != Lookup::Status::kFound)
    return miss(store::explain_miss(hash, lookup.status));
  add_earlier_parts(*this, retrieval.conversation, lookup);
  Retrieved found{true, store::read_part(retrieval, lookup.entry, lookup.original),
                  lookup.entry.tool};
  telemetry.retrieved(conversation, lookup.entry.tool, lookup.entry.strategy,
                      store::retrieval_mode(retrieval, lookup.entry),
                      text::estimate_tokens(found.text));
  return found;
}

}  // namespace ctxfold::engine
