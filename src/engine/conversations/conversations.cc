#include "engine/conversations/conversations.h"

#include <algorithm>

namespace ctxfold::engine {
namespace {

constexpr size_t kAlwaysKept = 2;  // an agent and its subagent, however long
constexpr size_t kMostKept = 16;
constexpr size_t kMostBytesKept = size_t{2} << 20;

history::Settings settings_of(const config::Options& options) {
  const config::HistoryOptions& history = options.history;
  const bool may_hide = options.profile != config::Profile::kLossless &&
                        history.invalidation != config::Invalidation::kOff;
  return {
      .pointers = history.pointers,
      .batches = may_hide,
      .fold_reads = history.read_lifecycle.value_or(options.profile != config::Profile::kLegacy),
      .fold_dead_at_once = may_hide && history.invalidation == config::Invalidation::kImmediate,
      .fold_new_stale_reads = may_hide && history.read_lifecycle.value_or(false),
      .file_tools = history.file_tools,
      .preserve_recent_messages = history.preserve_recent_messages,
      .preserve_oldest_messages = history.preserve_oldest_messages,
      .min_messages = history.min_messages,
      .min_context_tokens = history.min_context_tokens,
      .marker_style = options.marker_style};
}

}  // namespace

Conversations::Conversations(const Setup& setup, const config::Options& options, StoreHandle& store,
                             Telemetry& telemetry)
    : around_{setup, options, settings_of(options), store, telemetry},
      registry_(options.history.registry_path) {}

const Conversation* Conversations::find(const std::string& id) const {
  const auto found = std::ranges::find(recent_, id, &Conversation::id);
  return found == recent_.end() ? nullptr : &*found;
}

Plan Conversations::plan(History history) {
  if (!around_.options.enabled || !around_.options.keep_originals) return {};
  const auto found = std::ranges::find(recent_, history.conversation, &Conversation::id);
  if (history.kept > (found == recent_.end() ? 0 : found->size())) return {.out_of_sync = true};
  if (found == recent_.end()) {
    drop_least_recent();
    recent_.emplace_front(history.conversation, around_);
  } else {
    recent_.splice(recent_.begin(), recent_, found);
  }
  try {
    return recent_.front().plan(std::move(history), registry_.parts_of(recent_.front().id()));
  } catch (...) {
    recent_.pop_front();
    throw;
  }
}

void Conversations::drop_least_recent() {
  size_t count = 0;
  size_t bytes = 0;
  recent_.remove_if([&](const Conversation& conversation) {
    bytes += conversation.transcript().bytes();
    ++count;
    return count > kAlwaysKept && (count > kMostKept || bytes > kMostBytesKept);
  });
}

bool Conversations::store_again(const std::string& id, const std::string& hash) {
  const auto found = std::ranges::find(recent_, id, &Conversation::id);
  return found != recent_.end() && found->store_again(hash);
}

void Conversations::forget(const std::string& id) {
  recent_.remove_if([&](const Conversation& conversation) { return conversation.id() == id; });
}

void Conversations::flush() {
  for (Conversation& conversation : recent_) conversation.flush();
  drop_least_recent();
}

}  // namespace ctxfold::engine
