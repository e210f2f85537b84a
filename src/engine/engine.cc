#include <algorithm>
#include <chrono>

#include "config/policy.h"
#include "engine/compaction/records.h"
#include "engine/state.h"
#include "history/guards.h"
#include "hosts/host.h"
#include "models/meter.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold {
namespace {

using engine::Activity;
using engine::ignoring_failure;
using store::Store;

// Counts one call's time, and any failure.
auto measured(engine::State& state, const std::string& conversation, auto work) {
  const auto start = std::chrono::steady_clock::now();
  try {
    auto result = work();
    const std::chrono::nanoseconds latency = std::chrono::steady_clock::now() - start;
    state.telemetry.note(conversation, [&](Activity& activity) {
      ++activity.calls;
      activity.total_latency += latency;
      activity.max_latency = std::max(activity.max_latency, latency);
    });
    return result;
  } catch (...) {
    state.telemetry.add(conversation, {.errors = 1});
    throw;
  }
}

bool file_holds(const std::string& path, std::string_view wanted) {
  const std::filesystem::path file = platform::real_path(path);
  std::string bytes;
  return !platform::read_file_below(file.parent_path(), file, kLargestOutput, bytes) &&
         text::contains(bytes, wanted);
}

void read_exit_codes(History& history, std::string_view host_name) {
  const hosts::Host& host = hosts::find_host(host_name);
  for (Message& message : history.messages) {
    for (Part& part : message.parts) host.read_exit_code(part);
  }
}

}  // namespace

Engine::Engine(const Setup& setup) : state_(std::make_unique<engine::State>(setup)) {}

Engine::~Engine() {
  constexpr std::chrono::milliseconds kLastChance{250};
  tidy();
  ignoring_failure([&] { state_->telemetry.write(kLastChance); });
}

const Description& Engine::describe() const { return state_->description; }

Folded Engine::fold(const ToolOutput& output) {
  ToolOutput complete = output;
  hosts::find_host(state_->setup.host).read_exit_code(complete);
  Folded folded =
      measured(*state_, output.conversation, [&] { return fold_output(*state_, complete); });
  constexpr size_t kLargestLight = 16'000;  // a larger one could fill a small window
  const std::string_view sent = folded.view ? *folded.view : output.text;
  if (sent.size() < kLightResultBytes || sent.size() > kLargestLight) return folded;
  state_->conversations.visit(output.conversation, [&](engine::Conversation& known) {
    folded.is_light = known.planner().admit_as_light({Part::Type::kTool, "", std::string(sent),
                                                      output.call_id, output.tool, output.arguments,
                                                      complete.exit_code, complete.is_error});
  });
  return folded;
}

void Engine::count_skipped(const std::string& conversation, std::string_view reason,
                           size_t outputs) {
  state_->telemetry.note(
      conversation, [&](Activity& activity) { activity.skipped[std::string(reason)] += outputs; });
}

Plan Engine::plan(History history) {
  const std::string conversation = history.conversation;
  if (state_->options.excludes(history.model.provider)) {
    // Asking for the whole history takes back the views that another provider was sent.
    state_->conversations.forget(conversation);
    return {.out_of_sync = history.kept > 0};
  }
  read_exit_codes(history, state_->setup.host);
  return measured(*state_, conversation,
                  [&] { return state_->conversations.plan(std::move(history)); });
}

std::string Engine::way_back(History history) {
  read_exit_codes(history, state_->setup.host);
  return measured(*state_, history.conversation,
                  [&] { return engine::write_way_back(*state_, history); });
}

std::optional<std::string> Engine::without_pointers(const std::string& conversation,
                                                    std::string_view call_id,
                                                    std::string_view view) {
  auto text = engine::Ledger(conversation, state_->store).planned_from(call_id, view);
  return text == "" ? std::nullopt : text;
}

bool Engine::follows(const std::string& conversation) {
  return state_->conversations.visit(conversation, [](const engine::Conversation&) {});
}

bool Engine::protects(const ToolCall& call) const { return engine::protects(*state_, call); }

Model Engine::with_options(Model model) const {
  return config::with_overrides(std::move(model), state_->options.models);
}

Renewals Engine::plan_renewals(const std::string& conversation, const Model& model,
                               const Usage& last_request, bool is_working) {
  const config::Options& options = state_->options;
  if (!options.enabled || !options.history.keep_cache_warm || state_->setup.replay_only ||
      last_request.cache_read + last_request.cache_write == 0 ||
      !state_->store.is_folding(conversation))
    return {};

  models::Observed observed;
  observed.cache.observe(model.id, last_request, 0);
  const models::Prices prices = state_->terms_of(model, observed).prices;
  const auto tokens = real(models::input_tokens(last_request));
  return {models::renewals_that_pay(prices, tokens, is_working, options.history.compaction),
          models::renewal_interval_ms(prices), prices.cache_lifetime.count()};
}

void Engine::count_renewal(const std::string& conversation, const Usage& usage) {
  state_->telemetry.renewed(conversation, usage);
}

void Engine::set_folding(const std::string& conversation, bool on) {
  if (state_->options.enabled) state_->store.write(&Store::set_folding, conversation, on);
}

std::optional<std::string> Engine::check_call(const std::string& conversation,
                                              std::string_view tool, std::string_view arguments) {
  std::string refusal;
  state_->conversations.visit(conversation, [&](const engine::Conversation& known) {
    refusal = history::refusal_of(known.transcript(), tool, arguments, file_holds);
  });
  return refusal.empty() ? std::nullopt : std::optional(std::move(refusal));
}

Retrieved Engine::retrieve(const Retrieval& retrieval) {
  return measured(*state_, retrieval.conversation.value_or(""),
                  [&] { return state_->retrieve(retrieval); });
}

std::vector<ToolDefinition> Engine::tools() const { return state_->tools; }

std::string Engine::call_tool(std::string_view name, std::string_view arguments,
                              const std::string& conversation) {
  return measured(*state_, conversation,
                  [&] { return engine::call_tool(*state_, name, arguments, conversation); });
}

void Engine::link(const std::string& conversation, const std::string& parent) {
  if (state_->options.enabled) state_->store.write(&Store::link, conversation, parent);
}

void Engine::set_transcript(const std::string& conversation, const std::string& path) {
  const config::Options& options = state_->options;
  if (!options.enabled || !options.keep_originals || options.storage.in_memory) return;
  const store::Transcript transcript{conversation, state_->setup.host,
                                     std::filesystem::absolute(path).string()};
  ignoring_failure([&] { state_->store.write(&Store::set_transcript, transcript); });
}

void Engine::forget(const std::string& conversation) {
  if (!state_->options.enabled) return;
  state_->conversations.forget(conversation);
  state_->telemetry.forget(conversation);
  state_->store.peek(&Store::forget, conversation);
}

bool Engine::work_ahead() {
  settle();
  return state_->conversations.work_ahead();
}

void Engine::settle() {
  ignoring_failure([&] { state_->telemetry.settle(); });
}

bool Engine::tidy() {
  constexpr std::chrono::milliseconds kTurn{4};
  ignoring_failure([&] { state_->conversations.flush(); });
  ignoring_failure([&] { state_->telemetry.write({}); });
  // With a server in its place, the engine stores nothing, but the adapter keeps its records.
  if (!state_->store.is_open() && state_->options.proxy.url.empty()) return false;
  bool more = false;
  ignoring_failure([&] {
    const auto end = std::chrono::steady_clock::now() + kTurn;
    bool stepped = true;
    // Other threads get the store between steps.
    while (stepped && std::chrono::steady_clock::now() < end)
      stepped = state_->store.write(&Store::sweep);
    more = stepped;
  });
  ignoring_failure([&] { engine::expire_sent_records(*state_); });
  return more;
}

}  // namespace ctxfold
