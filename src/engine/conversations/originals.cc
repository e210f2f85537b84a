#include "engine/conversations/originals.h"

#include <algorithm>

#include "platform/clock.h"
#include "store/packing.h"

namespace ctxfold::engine {
namespace {

using history::Result;
using history::View;

constexpr std::string_view kStoredAgain = "stored again from the host's text";

bool host_has_original(const Result& result) {
  return result.arrival_hash.empty() && result.view.kind != View::Kind::kOriginal &&
         history::names_original(result.view.hash, result, result.view.first_number);
}

int64_t renewal_interval_ms(const config::Options& options) {
  config::Duration shortest_ttl = options.storage.ttl;
  for (const config::Rule& rule : options.rules)
    shortest_ttl = std::min(shortest_ttl, rule.ttl.value_or(shortest_ttl));
  return std::min<int64_t>(shortest_ttl.count() / 10, 10 * 60 * 1000);
}

}  // namespace

config::Policy policy_for(const config::Options& options, const Part& part,
                          const calls::Call& call) {
  return config::resolve_policy(options, {part.tool, call.command, call.paths});
}

store::Entry Originals::entry_for(const Result& result, std::string_view reason) const {
  const config::Rule& rule = *policy_for(around_.options, result.part, result.call).rule;
  return {.hash = result.view.hash,
          .tool = result.part.tool,
          .strategy = std::string(result.view.strategy()),
          .rule = rule.id,
          .reason = std::string(reason),
          .tokens_before = result.tokens,
          .tokens_after = result.sent_tokens,
          .first_number = result.view.first_number,
          .view = result.view.text,
          .ttl = rule.ttl,
          .default_mode = rule.retrieve_mode,
          .max_chars = rule.retrieve_max_chars.value_or(0)};
}

void Originals::put(store::Store& store, const Result& result, std::string_view reason) const {
  if (result.view.kind == View::Kind::kOriginal) return;
  const store::Entry entry = entry_for(result, reason);
  if (result.arrival_hash.empty()) {
    store.put(conversation_, entry, result.part.text.size(), store::pack(result.part.text));
  } else {
    store.set_last_view(entry);
  }
}

void Originals::keep_alive(const history::Transcript& transcript, size_t first, bool of_family) {
  const auto& results = transcript.results();
  const int64_t now = platform::system_time();
  const bool renews = now >= next_renewal_ && !results.empty();
  if (renews) next_renewal_ = now + renewal_interval_ms(around_.options);
  std::vector<const Result*> marked;
  for (size_t i = renews ? 0 : first; i < results.size(); ++i) {
    if (!results[i].part.cleared && !results[i].hash().empty()) marked.push_back(&results[i]);
  }
  if (marked.empty() && !renews) return;
  const auto hold_all = [&](store::Store& store) {
    for (const Result* result : marked) {
      if (!store.hold(conversation_, result->hash()) && host_has_original(*result))
        put(store, *result, kStoredAgain);
    }
    if (renews) store.touch(conversation_);
    if (renews && of_family) store.renew_family(conversation_);
  };
  try {
    around_.store.write(hold_all);
  } catch (const Error&) {
    renew_next_time();
  }
}

std::optional<Lookup> Originals::recover(const history::Transcript& transcript,
                                         const std::string& hash) {
  const auto result = std::ranges::find_if(transcript.results(), [&](const Result& one) {
    return one.view.hash == hash && host_has_original(one);
  });
  if (result == transcript.results().end()) return std::nullopt;
  ignoring_failure([&] {
    around_.store.write([&](store::Store& store) { put(store, *result, kStoredAgain); });
  });
  return Lookup{Lookup::Status::kFound, entry_for(*result, kStoredAgain), result->part.text};
}

}  // namespace ctxfold::engine
