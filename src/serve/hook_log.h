// When each host's hooks last reached an engine, for `ctxfold doctor`: the times of empty files in
// the state folder.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string_view>

namespace ctxfold::serve {

// The last is the history hook, where an organization keeps the adapter out of compactions.
enum class Hook { kToolResult, kHistory, kRestrictedHistory };

class HookLog {
 public:
  // Costs one store, since a reply is waiting.
  void fired(Hook hook) { hooks_[static_cast<size_t>(hook)].pending = true; }
  // Writes each hook's time at most once a minute. A failure is of no concern to the agent.
  void flush(std::string_view host) noexcept;

 private:
  struct State {
    bool pending = false;
    std::chrono::steady_clock::time_point next_write;
  };
  std::array<State, 3> hooks_;
};

// Empty if it never has.
std::optional<std::chrono::seconds> since_hook_fired(std::string_view host, Hook hook);

}  // namespace ctxfold::serve
