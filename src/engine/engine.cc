#include <algorithm>
#include <filesystem>

#include "config/load.h"
#include "engine/state.h"
#include "engine/tools/tools.h"
#include "fold/marker.h"
#include "store/inventory.h"
#include "store/lock_wait.h"
#include "store/retrieval.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold {
namespace {

// Holds the engine for one call, and counts its time and any failure.
template <typename Work>
auto measured(Engine::State& state, const std::string& conversation, Work work) {
  const std::scoped_lock lock(state.mutex);
  const auto start = std::chrono::steady_clock::now();
  try {
    auto result = work();
    state.telemetry.timed(conversation, std::chrono::duration_cast<std::chrono::microseconds>(
                                            std::chrono::steady_clock::now() - start));
    return result;
  } catch (...) {
    state.telemetry.failed(conversation);
    throw;
  }
}

Setup with_absolute_worktree(Setup setup) {
  if (setup.worktree.empty() || setup.worktree == ".")
    setup.worktree = std::filesystem::current_path();
  return setup;
}

// Models copy a hash with what stood around it.
std::string bare_hash(std::string_view given) {
  given = text::trim(given);
  text::consume(given, "hash=");
  text::consume(given, "hr:");
  if (given.ends_with(']')) given.remove_suffix(1);
  return text::lowercase(given);
}

std::optional<size_t> tokens_unfolded(Engine::State& state, const Part& result) {
  const std::optional<fold::Marker> marker = fold::find_marker(result.text);
  if (!marker || marker->hash.empty()) return std::nullopt;
  try {
    return state.store.use([&](store::Store& store) {
      return store::tokens_before_folding(store.database(), marker->hash);
    });
  } catch (const Error&) {
    return std::nullopt;  // a saving that cannot be checked is not claimed
  }
}

// Counts alone never create a store, and a run that has only passed outputs on leaves it shut.
void write_counts(Engine::State& state, std::chrono::milliseconds patience) {
  engine::CountBuffer& counts = state.telemetry.unwritten();
  const config::Storage& storage = state.options.storage;
  if (counts.empty() || storage.in_memory) return;
  if (state.store.if_open() == nullptr &&
      !(counts.has_requests() && std::filesystem::exists(storage.path)))
    return;
  state.store.use([&](store::Store& store) {
    const store::LockWait wait(store.database(), std::min(patience, storage.busy_timeout),
                               storage.busy_timeout);
    counts.write(store.database(), store::system_time());
  });
}

// The next call that needs the store meets the same failure, and has someone to tell.
template <typename Work>
void ignoring_failure(Work work) {
  try {
    work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

Engine::State::State(const Setup& given)
    : setup(with_absolute_worktree(given)),
      options(config::load_options(setup)),
      store(options.storage),
      folder(setup, options, store),
      conversations(setup, options, store, telemetry) {
  size_t tokens = 0;
  for (const ToolDefinition& tool : engine::tool_definitions(options)) {
    tokens += text::estimate_tokens(tool.name + tool.description + tool.parameters);
  }
  telemetry.set_definition_tokens(tokens);
  telemetry.unwritten().set_host(setup.host);
}

Retrieved Engine::State::retrieve(const Retrieval& retrieval) {
  const std::string conversation = retrieval.conversation.value_or("");
  const std::string hash = bare_hash(retrieval.hash);
  store::retrieval_mode(retrieval, {});  // a wrong mode is the first thing to say
  if (!text::is_digest(hash)) {
    telemetry.missed(conversation);
    return {.text = text::concat('"', text::abbreviate(hash, 60),
                                 "\" is not a hash: give the 24 hex digits that end a marker.")};
  }
  store::Lookup lookup = store.get().get(retrieval.conversation, hash);
  if (lookup.status != store::Lookup::Status::kFound &&
      conversations.store_again(conversation, hash)) {
    lookup = store.get().get(retrieval.conversation, hash);
  }
  if (lookup.status != store::Lookup::Status::kFound) {
    telemetry.missed(conversation);
    return {.text = store::explain_miss(hash, lookup.status)};
  }
  Retrieved found{true, store::read_part(retrieval, lookup.entry, lookup.original),
                  lookup.entry.tool};
  telemetry.retrieved(conversation, lookup.entry.tool, lookup.entry.strategy,
                      store::retrieval_mode(retrieval, lookup.entry),
                      text::estimate_tokens(found.text));
  return found;
}

Engine::Engine(const Setup& setup) : state_(std::make_unique<State>(setup)) {}

Engine::~Engine() {
  constexpr std::chrono::milliseconds kLastChance{250};
  tidy();
  ignoring_failure([&] { write_counts(*state_, kLastChance); });
}

Folded Engine::fold(const ToolOutput& output) {
  return measured(*state_, output.conversation, [&] {
    Folded folded = state_->folder.fold(output);
    if (folded.view) {
      state_->telemetry.folded(output, folded);
    } else if (folded.reason == "strategy_error") {
      state_->telemetry.failed(output.conversation);
    } else {
      state_->telemetry.skipped(output.conversation, folded.reason);
    }
    return folded;
  });
}

Plan Engine::plan(History history) {
  const std::string conversation = history.conversation;
  return measured(*state_, conversation, [&] {
    if (!state_->options.enabled) return state_->conversations.plan(std::move(history));
    const auto unfolded = [this](const Part& result) { return tokens_unfolded(*state_, result); };
    if (!state_->telemetry.planning(history, unfolded)) return Plan{.out_of_sync = true};
    Plan plan = state_->conversations.plan(std::move(history));
    if (!plan.out_of_sync) state_->telemetry.planned(plan);
    return plan;
  });
}

Retrieved Engine::retrieve(const Retrieval& retrieval) {
  return measured(*state_, retrieval.conversation.value_or(""),
                  [&] { return state_->retrieve(retrieval); });
}

std::vector<ToolDefinition> Engine::tools() const {
  return engine::tool_definitions(state_->options);
}

std::string Engine::call_tool(std::string_view name, std::string_view arguments,
                              const std::string& conversation) {
  return measured(*state_, conversation,
                  [&] { return engine::call_tool(*state_, name, arguments, conversation); });
}

void Engine::link(const std::string& conversation, const std::string& parent) {
  if (!state_->options.enabled) return;
  const std::scoped_lock lock(state_->mutex);
  state_->store.use([&](store::Store& store) { store.link(conversation, parent); });
}

void Engine::forget(const std::string& conversation) {
  if (!state_->options.enabled) return;
  const std::scoped_lock lock(state_->mutex);
  state_->conversations.forget(conversation);
  state_->telemetry.forget(conversation);
  store::forget_requests(state_->store.get().database(), conversation);
  state_->store.get().forget(conversation);
}

bool Engine::work_ahead() {
  const std::scoped_lock lock(state_->mutex);
  return state_->conversations.work_ahead();
}

void Engine::tidy() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->telemetry.unwritten().is_due(store::system_time()))
    ignoring_failure([&] { write_counts(*state_, {}); });
  if (state_->store.if_open() == nullptr) return;
  ignoring_failure([&] {
    state_->conversations.flush();
    state_->store.use([](store::Store& store) { store.tidy(); });
  });
}

}  // namespace ctxfold
