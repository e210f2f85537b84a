#include "serve/request_times.h"

#include <algorithm>

namespace ctxfold::serve {

void RequestTimes::stamp(History& history, int64_t now_ms) {
  constexpr size_t kMostConversations = 1024;
  const std::scoped_lock lock(mutex_);
  if (conversations_.size() >= kMostConversations &&
      !conversations_.contains(history.conversation)) {
    conversations_.erase(std::ranges::min_element(
        conversations_, {}, [](const auto& entry) { return entry.second.last_ms; }));
  }
  auto& [last_ms, by_length] = conversations_[history.conversation];
  by_length.resize(history.messages.size() + 1);
  last_ms = by_length.back() = now_ms;
  // A request ends the message before it, and starts the step that answers it.
  for (size_t index = 0; index < history.messages.size(); ++index) {
    history.messages[index].started_ms = by_length[index];
    history.messages[index].ended_ms = by_length[index + 1];
  }
}

}  // namespace ctxfold::serve
