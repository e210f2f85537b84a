#include "engine/conversations/conversation.h"

#include <algorithm>
#include <ranges>

#include "config/policy.h"
#include "engine/conversations/arrivals.h"
#include "platform/clock.h"
#include "store/packing.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

using history::Result;
using history::View;

// A larger original is not read back just to fold its view further.
constexpr size_t kLargestRefold = size_t{1} << 20;

bool same_part(const Part& a, const Part& b) {
  return a.type == b.type && a.call_id == b.call_id && a.cleared == b.cleared && a.text == b.text &&
         a.arguments == b.arguments;
}

bool same_message(const Message& a, const Message& b) {
  return a.role == b.role && std::ranges::equal(a.parts, b.parts, same_part);
}

const std::string& hash_in_use(const Result& result) {
  return result.view.hash.empty() ? result.arrival_hash : result.view.hash;
}

std::optional<size_t> tokens_unfolded(StoreHandle& handle, const Part& result) {
  const std::optional<fold::Marker> marker = fold::find_marker(result.text);
  std::optional<size_t> tokens;  // a saving that cannot be checked is not claimed
  if (!marker || marker->hash.empty()) return tokens;
  ignoring_failure([&] {
    tokens =
        handle.read([&](store::Store& store) { return store.tokens_before_folding(marker->hash); });
  });
  return tokens;
}

}  // namespace

void Conversation::append(Message message, std::set<size_t>& changed) {
  saw_cache_hits_ = saw_cache_hits_ || message.usage.cache_read > 0;
  const size_t results_before = transcript().results().size();
  planner_->append(std::move(message));
  if (transcript().results().size() == results_before) return;
  latest_ = ledger_.read(transcript().chain());
  if (!latest_) return;
  planner_->replay(latest_->changes);
  for (const history::Change& change : latest_->changes) changed.insert(change.result);
}

void Conversation::synchronise(History& history, history::Moment& moment,
                               std::set<size_t>& changed) {
  std::vector<Message>& messages = history.messages;
  size_t same = 0;
  while (same < messages.size() && history.kept + same < size() &&
         same_message(messages[same], transcript().messages()[history.kept + same]))
    ++same;
  messages.erase(messages.begin(), messages.begin() + static_cast<std::ptrdiff_t>(same));
  const size_t kept = history.kept + same;
  const bool starts_over = !planner_ || kept < size();
  if (starts_over) {
    if (planner_ && !messages.empty()) moment.changed_message = kept;
    std::vector<Message> old =
        planner_ ? std::move(*planner_).release_messages(kept) : std::vector<Message>();
    messages.insert(messages.begin(), std::make_move_iterator(old.begin()),
                    std::make_move_iterator(old.end()));
    planner_ = std::make_unique<history::Planner>(
        settings_, around_.setup.worktree, [this](const Part& part, const calls::Call& call) {
          const config::Policy policy =
              config::resolve_policy(around_.options, {part.tool, call.command, call.paths});
          return policy.chosen && policy.rule->preserve;
        });
    latest_.reset();
  }
  const size_t first_result = transcript().results().size();
  for (Message& message : messages) append(std::move(message), changed);
  keep_hashes_alive(first_result, changed);

  // The caller knows the views of the messages that it kept, unless those were decided afresh.
  const auto& results = transcript().results();
  for (const Result& result : results | std::views::reverse) {
    const bool known = result.message < history.kept;
    if (known && !starts_over) break;
    if (known || result.view.kind != View::Kind::kOriginal) changed.insert(result.index);
  }
}

void Conversation::put(store::Store& store, const Result& result, std::string_view reason) const {
  const config::Rule& rule =
      *config::resolve_policy(around_.options,
                              {result.part.tool, result.call.command, result.call.paths})
           .rule;
  const store::Entry entry{
      .hash = result.view.hash,
      .tool = result.part.tool,
      .strategy = result.view.kind == View::Kind::kPointers ? "pointer" : "history",
      .rule = rule.id,
      .reason = std::string(reason),
      .tokens_before = result.tokens,
      .tokens_after = result.sent_tokens,
      .first_number = result.view.first_number,
      .view = result.view.text,
      .ttl = rule.ttl,
      .default_mode = rule.retrieve_mode,
      .max_chars = rule.retrieve_max_chars.value_or(0)};
  store.put(id_, entry, result.part.text.size(), store::pack(result.part.text));
}

void Conversation::keep_hashes_alive(size_t first_result, std::set<size_t>& changed) {
  const auto& results = transcript().results();
  const int64_t now = platform::system_time();
  const bool renews = now >= next_renewal_ && !results.empty();
  config::Duration shortest_ttl = around_.options.storage.ttl;
  for (const config::Rule& rule : around_.options.rules)
    shortest_ttl = std::min(shortest_ttl, rule.ttl.value_or(shortest_ttl));
  if (renews) next_renewal_ = now + std::min<int64_t>(shortest_ttl.count() / 10, 10 * 60 * 1000);

  for (size_t i = renews ? 0 : first_result; i < results.size(); ++i) {
    const Result& result = results[i];
    if (hash_in_use(result).empty() || result.part.cleared) continue;
    try {
      around_.store.write([&](store::Store& store) {
        if (!store.hold(id_, hash_in_use(result)) && result.arrival_hash.empty())
          put(store, result, "stored again from the host's text");
      });
    } catch (const Error&) {
      if (around_.store.read([&](store::Store& store) { return store.has(hash_in_use(result)); }))
        continue;
      planner_->replay({{i, View()}});  // no marker without an original behind it
      changed.insert(i);
    }
  }
  touch_due_ = touch_due_ || renews;
}

history::Round Conversation::decide(const history::Moment& moment, Plan& plan) {
  const bool decided = latest_ && latest_->messages >= size();
  history::Round round = planner_->decide(moment, decided);
  if (transcript().results().empty() || (decided && round.changes.empty())) return round;
  LedgerEntry entry = latest_.value_or(LedgerEntry());
  entry.messages = std::max(entry.messages, size());
  entry.changes.insert(entry.changes.end(), round.changes.begin(), round.changes.end());
  try {
    if (!round.changes.empty()) {
      around_.store.write([&](store::Store& store) {
        store.atomically([&] {
          for (const history::Change& change : round.changes) {
            const Result& result = transcript().results()[change.result];
            if (result.view.kind != View::Kind::kOriginal && result.arrival_hash.empty())
              put(store, result, change.reason);
          }
          ledger_.write(transcript().chain(), entry);
          if (touch_due_) store.touch(id_);
        });
      });
    }
    unrecorded_ = round.changes.empty();
  } catch (const Error& error) {
    plan.warning = error.what();
    round = planner_->undo();
    entry.changes.resize(latest_ ? latest_->changes.size() : 0);
    unrecorded_ = true;
  }
  latest_ = std::move(entry);
  return round;
}

Plan Conversation::plan(History history, const std::set<std::string>& chosen_parts) {
  if (history.kept > size() || !around_.telemetry.can_follow(history)) return {.out_of_sync = true};
  Plan arrivals = fold_arrivals(history, ledger_, around_, Deadline(history.time_limit_ms));
  if (arrivals.unfinished || !history.plan_history) return arrivals;
  Plan plan = plan_history(std::move(history), chosen_parts);
  merge_arrivals(std::move(arrivals), plan);
  return plan;
}

Plan Conversation::plan_history(History history, const std::set<std::string>& chosen_parts) {
  Telemetry::Request request{history, [&store = around_.store](const Part& result) {
                               return tokens_unfolded(store, result);
                             }};
  history::Moment moment{.context_limit = history.model.context_limit,
                         .frozen_messages = history.frozen};
  std::set<size_t> changed;
  synchronise(history, moment, changed);
  moment.prices = models::prices_of(history.model, saw_cache_hits_);
  moment.last_step_is_unsent = !latest_;
  moment.original_of = [&](const std::string& hash) -> std::optional<std::string> {
    Lookup lookup = around_.store.read([&](store::Store& store) { return store.get(id_, hash); });
    if (lookup.status != Lookup::Status::kFound || lookup.original.size() > kLargestRefold)
      return std::nullopt;
    return std::move(lookup.original);
  };
  const auto& results = transcript().results();
  for (size_t i = 0; i < results.size() && !chosen_parts.empty(); ++i) {
    if (chosen_parts.contains(part_id(results[i].part))) moment.chosen.push_back(i);
  }

  Plan plan;
  const size_t saved_before = transcript().saved_tokens();
  const history::Round round = decide(moment, plan);
  plan.batch_results = round.batch_results;
  plan.batch_tokens = round.batch_tokens;
  for (const history::Change& change : round.changes) changed.insert(change.result);
  for (const size_t index : changed) {
    if (index >= results.size()) continue;
    const Result& result = results[index];
    const bool original = result.view.kind == View::Kind::kOriginal || result.part.cleared ||
                          result.message < history.frozen;
    if (original && result.message >= history.kept) continue;
    plan.replacements.push_back({result.message, result.position,
                                 original ? std::nullopt : std::optional(result.view.text), "",
                                 result.view.hash});
  }
  const size_t saved = transcript().saved_tokens();
  request.event = {.folded_results = round.changes.size(),
                   .saved_tokens = saved - std::min(saved, saved_before),
                   .rewritten_tokens = round.rewritten_tokens,
                   .batch = round.batch_results > 0,
                   .prices = moment.prices};
  request.plan = plan;
  around_.telemetry.requested(std::move(request));
  const config::LogLevel level = around_.options.log_level;
  if (level == config::LogLevel::kDebug ||
      (level == config::LogLevel::kInfo && round.batch_results > 0)) {
    plan.log = text::concat("ctxfold: folded ", text::counted(round.batch_results, "old result"),
                            " (", round.batch_tokens, " tokens) and ",
                            round.changes.size() - round.batch_results, " new");
  }
  return plan;
}

bool Conversation::store_again(const std::string& hash) {
  if (!planner_) return false;
  const auto& results = transcript().results();
  const auto result = std::ranges::find_if(results, [&](const Result& one) {
    return one.view.hash == hash && one.arrival_hash.empty();
  });
  if (result == results.end()) return false;
  around_.store.write(
      [&](store::Store& store) { put(store, *result, "stored again from the host's text"); });
  return true;
}

void Conversation::flush() {
  if (!unrecorded_ && !touch_due_) return;
  around_.store.write([&](store::Store& store) {
    store.atomically([&] {
      if (unrecorded_ && latest_) ledger_.write(transcript().chain(), *latest_);
      if (touch_due_) store.touch(id_);
    });
  });
  unrecorded_ = touch_due_ = false;
}

}  // namespace ctxfold::engine
