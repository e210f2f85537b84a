#include "serve/hook_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::serve {
namespace {

namespace fs = std::filesystem;

fs::path stamp_of(std::string_view host, Hook hook) {
  return platform::state_folder() / "ctxfold/hooks" /
         text::concat(host, hook == Hook::kHistory ? ".history" : ".tool-result");
}

void make_private_folder(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno != ENOENT) return;
  make_private_folder(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
}

void touch(const fs::path& stamp) {
  make_private_folder(stamp.parent_path());
  const int file = open(stamp.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  futimens(file, nullptr);
  close(file);
}

}  // namespace

void HookLog::flush(std::string_view host) noexcept {
  const auto now = std::chrono::steady_clock::now();
  for (const Hook hook : {Hook::kToolResult, Hook::kHistory}) {
    State& state = hooks_[static_cast<size_t>(hook)];
    if (!std::exchange(state.pending, false) || now < state.next_write) continue;
    state.next_write = now + std::chrono::minutes(1);
    try {
      if (std::ranges::count(kLoggedHosts, host) > 0) touch(fs::absolute(stamp_of(host, hook)));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }
}

std::optional<std::chrono::seconds> since_hook_fired(std::string_view host, Hook hook) {
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(stamp_of(host, hook), error);
  if (error) return std::nullopt;
  return std::chrono::floor<std::chrono::seconds>(fs::file_time_type::clock::now() - written);
}

}  // namespace ctxfold::serve
