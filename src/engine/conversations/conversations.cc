#include "engine/conversations/conversations.h"

#include <algorithm>
#include <atomic>

namespace ctxfold::engine {
namespace {

constexpr size_t kAlwaysKept = 2;  // an agent and its subagent, however long
// Room for one more is made whenever a dropped conversation comes back, so that however many take
// turns, each costs what it costs alone.
constexpr size_t kKeptAtFirst = 16;
constexpr size_t kMostKept = 256;
constexpr size_t kMostBytesKept = size_t{256} << 20;
constexpr std::chrono::minutes kLongestIdle{30};

history::Settings settings_of(const config::Options& options) {
  const config::HistoryOptions& history = options.history;
  const bool may_hide = options.profile != config::Profile::kLossless &&
                        history.invalidation != config::Invalidation::kOff;
  return {
      .pointers = history.pointers,
      .sparse_numbers =
          history.sparse_numbers.value_or(options.profile != config::Profile::kLegacy),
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

struct Conversations::Slot {
  const std::string id;
  std::atomic<size_t> bytes = 0;
  std::chrono::steady_clock::time_point used_at;
  std::mutex mutex;
  std::optional<Conversation> conversation;
};

Conversations::Conversations(const Surroundings& surroundings)
    : around_(surroundings),
      settings_(settings_of(around_.options)),
      registry_(around_.options.history.registry_path),
      most_kept_(kKeptAtFirst) {}

Conversations::Slots::iterator Conversations::find(const std::string& id) {
  return std::ranges::find(recent_, id, &Slot::id);
}

std::shared_ptr<Conversations::Slot> Conversations::bring_to_front(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = find(id); found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    if (std::erase(dropped_, id) > 0) most_kept_ = std::min(most_kept_ + 1, kMostKept);
    drop_least_recent();
    recent_.push_front(std::make_shared<Slot>(id));
  }
  recent_.front()->used_at = std::chrono::steady_clock::now();
  return recent_.front();
}

Plan Conversations::plan(History history) {
  if (!around_.options.enabled || !around_.options.keep_originals) return {};
  const std::shared_ptr<Slot> slot = bring_to_front(history.conversation);
  const std::scoped_lock lock(slot->mutex);
  if (!slot->conversation) slot->conversation.emplace(slot->id, around_, settings_);
  try {
    Plan plan = slot->conversation->plan(std::move(history), registry_.parts_of(slot->id));
    slot->bytes = slot->conversation->bytes();
    return plan;
  } catch (...) {
    slot->conversation.reset();
    throw;
  }
}

void Conversations::visit(const std::string& id,
                          const std::function<void(Conversation&)>& visitor) {
  const std::shared_ptr<Slot> slot = [&] {
    const std::scoped_lock lock(mutex_);
    const auto found = find(id);
    return found == recent_.end() ? nullptr : *found;
  }();
  if (!slot) return;
  const std::scoped_lock lock(slot->mutex);
  if (slot->conversation && slot->conversation->size() > 0) visitor(*slot->conversation);
}

// One that a thread is using stays, or a second copy of it could be planned at the same time.
void Conversations::drop_least_recent() {
  size_t count = 0;
  size_t bytes = 0;
  const auto now = std::chrono::steady_clock::now();
  recent_.remove_if([&](const std::shared_ptr<Slot>& slot) {
    bytes += slot->bytes;
    if (++count <= kAlwaysKept || slot.use_count() > 1) return false;
    if (count > most_kept_) dropped_.push_back(slot->id);
    return count > most_kept_ || bytes > kMostBytesKept || now - slot->used_at > kLongestIdle;
  });
  while (dropped_.size() > kMostKept) dropped_.pop_front();
}

void Conversations::forget(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = find(id); found != recent_.end()) recent_.erase(found);
}

void Conversations::flush() {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Slot>& slot : recent_) {
    const std::unique_lock own(slot->mutex, std::try_to_lock);
    if (own && slot->conversation) slot->conversation->flush();
  }
  drop_least_recent();
}

bool Conversations::work_ahead() {
  std::unique_lock list_lock(mutex_);
  if (recent_.empty()) return false;
  const std::shared_ptr<Slot> slot = recent_.front();
  list_lock.unlock();
  const std::unique_lock own(slot->mutex, std::try_to_lock);
  return own && slot->conversation && slot->conversation->work_ahead();
}

}  // namespace ctxfold::engine
