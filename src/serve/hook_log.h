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
  // Writes each hook's time at most once a minute. A failure is of no concern to the agent.
  void fired(std::string_view host, Hook hook) noexcept;

 private:
  std::array<std::chrono::steady_clock::time_point, 3> next_write_{};
};

// Empty if it never has.
std::optional<std::chrono::seconds> since_hook_fired(std::string_view host, Hook hook);

}  // namespace ctxfold::serve
