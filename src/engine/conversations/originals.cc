#include "engine/conversations/originals.h"

#include <algorithm>

#include "engine/state.h"

namespace ctxfold::engine {
namespace {

using history::Result;
using history::View;

constexpr std::string_view kStoredAgain = "stored again from the host's text";

bool host_has_original(const Result& result) {
  return result.arrival_hash.empty() && result.view.kind != View::Kind::kOriginal &&
         history::names_original(result.view.hash, result, result.view.first_number);
}

store::Entry entry_for(const config::Options& options, const Result& result,
                       std::string_view reason) {
  store::Entry entry{.hash = result.view.hash,
                     .tool = result.part.tool,
                     .strategy = std::string(result.view.strategy()),
                     .reason = std::string(reason),
                     .tokens_before = result.tokens,
                     .tokens_after = result.sent_tokens,
                     .first_number = result.view.first_number,
                     .view = result.view.text};
  apply_rule(*policy_for(options, entry.tool, result.call).rule, result.call, entry);
  return entry;
}

}  // namespace

void apply_rule(const config::Rule& rule, const calls::Call& call, store::Entry& entry) {
  entry.rule = rule.id;
  entry.ttl = rule.ttl;
  entry.default_mode = rule.retrieve_mode;
  entry.max_chars = rule.retrieve_max_chars.value_or(0);
  entry.subject = call.subject;
}

void put_original(State& state, const std::string& conversation, const Result& result,
                  std::string_view reason, bool host_stores_view) {
  if (result.view.kind == View::Kind::kOriginal) return;
  store::Entry entry = entry_for(state.options, result, reason);
  entry.host_has_copy = !host_stores_view;
  if (result.arrived_folded()) return state.store.write(&Store::set_last_view, entry);
  state.store.write(&Store::put_text, conversation, entry, result.part.text);
}

void hold_original(State& state, const std::string& conversation, const Result& result) {
  if (state.store.write(&Store::hold, conversation, result.hash()) || !host_has_original(result))
    return;
  // In a full store it is recovered when it is asked for.
  ignoring_failure(
      [&] { put_original(state, conversation, result, kStoredAgain, result.part.stored); });
}

std::optional<Lookup> recover_original(State& state, const std::string& conversation,
                                       const history::Transcript& transcript,
                                       const std::string& hash) {
  const auto result = std::ranges::find_if(transcript.results(), [&](const Result& one) {
    return one.view.hash == hash && host_has_original(one);
  });
  if (result == transcript.results().end()) return std::nullopt;
  ignoring_failure(
      [&] { put_original(state, conversation, *result, kStoredAgain, result->part.stored); });
  return Lookup{Lookup::Status::kFound, entry_for(state.options, *result, kStoredAgain),
                result->part.text};
}

}  // namespace ctxfold::engine
