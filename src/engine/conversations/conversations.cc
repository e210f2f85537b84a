#include "engine/conversations/conversations.h"

#include <atomic>

#include "engine/state.h"

namespace ctxfold::engine {
namespace {

constexpr size_t kAlwaysKept = 2;  // an agent and its subagent, however long
constexpr size_t kMostBytesKept = size_t{256} << 20;
constexpr std::chrono::minutes kLongestIdle{30};

}  // namespace

struct Conversations::Slot {
  const std::string id;
  std::atomic<size_t> bytes = 0;
  std::chrono::steady_clock::time_point used_at;
  std::mutex mutex;
  std::optional<Conversation> conversation;
};

Plan Conversations::plan(History history) {
  if (!state_.options.enabled || !state_.options.keep_originals) return {};
  std::unique_lock list_lock(mutex_);
  std::shared_ptr<Slot>& listed = slots_.use(history.conversation);
  if (!listed) {
    listed = std::make_shared<Slot>(history.conversation);
    if (dropped_.erase(history.conversation) && room_ < kMostKept) ++room_;
  }
  const std::shared_ptr<Slot> slot = listed;
  slot->used_at = std::chrono::steady_clock::now();
  drop_least_recent();
  list_lock.unlock();

  const std::scoped_lock lock(slot->mutex);
  if (!slot->conversation) slot->conversation.emplace(history.conversation, state_);
  try {
    Plan plan = slot->conversation->plan(std::move(history));
    slot->bytes = slot->conversation->transcript().bytes();
    return plan;
  } catch (...) {
    slot->conversation.reset();
    throw;
  }
}

bool Conversations::visit(const std::string& id,
                          const std::function<void(Conversation&)>& visitor) {
  std::unique_lock list_lock(mutex_);
  const std::shared_ptr<Slot>* listed = slots_.find(id);
  if (listed == nullptr) return false;
  const std::shared_ptr<Slot> slot = *listed;
  list_lock.unlock();
  const std::scoped_lock lock(slot->mutex);
  if (!slot->conversation || slot->conversation->size() == 0) return false;
  visitor(*slot->conversation);
  return true;
}

// One that a thread is using stays, or a second copy of it could be planned at the same time.
void Conversations::drop_least_recent() {
  size_t count = 0;
  size_t bytes = 0;
  const auto now = std::chrono::steady_clock::now();
  slots_.erase_if([&](const std::shared_ptr<Slot>& slot) {
    bytes += slot->bytes;
    if (++count <= kAlwaysKept || slot.use_count() > 1) return false;
    if (count > room_) dropped_.use(slot->id);
    return count > room_ || bytes > kMostBytesKept || now - slot->used_at > kLongestIdle;
  });
}

void Conversations::forget(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  slots_.erase(id);
}

void Conversations::flush() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, slot] : slots_) {
    const std::unique_lock own(slot->mutex, std::try_to_lock);
    if (own && slot->conversation) slot->conversation->flush();
  }
  drop_least_recent();
}

bool Conversations::work_ahead() {
  std::unique_lock list_lock(mutex_);
  if (slots_.begin() == slots_.end()) return false;
  const std::shared_ptr<Slot> slot = slots_.begin()->second;
  list_lock.unlock();
  const std::unique_lock own(slot->mutex, std::try_to_lock);
  return own && slot->conversation && slot->conversation->planner().work_ahead();
}

}  // namespace ctxfold::engine
