#include "serve/hook_log.h"

#include <tuple>

#include "hosts/host.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::serve {
namespace {

namespace fs = std::filesystem;

fs::path stamp_of(std::string_view host, Hook hook) {
  constexpr std::array kEndings{".tool-result", ".history", ".restricted"};
  return platform::state_folder() / "ctxfold/hooks" /
         text::concat(host, kEndings.at(static_cast<size_t>(hook)));
}

}  // namespace

void HookLog::fired(std::string_view host, Hook hook) noexcept {
  const auto now = std::chrono::steady_clock::now();
  auto& next_write = next_write_[static_cast<size_t>(hook)];
  if (now < next_write || hosts::find_host(host).name.empty()) return;
  next_write = now + std::chrono::minutes(1);
  try {
    const fs::path stamp = fs::absolute(stamp_of(host, hook));
    std::ignore = platform::make_private_folders(stamp.parent_path());
    std::ignore = platform::write_private_file(stamp, "", platform::Writing::kReplace);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::optional<std::chrono::seconds> since_hook_fired(std::string_view host, Hook hook) {
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(stamp_of(host, hook), error);
  if (error) return std::nullopt;
  return std::chrono::floor<std::chrono::seconds>(fs::file_time_type::clock::now() - written);
}

}  // namespace ctxfold::serve
