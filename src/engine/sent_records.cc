// The files in which adapters keep each conversation's last request.
#include <algorithm>
#include <boost/json/serialize.hpp>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "engine/state.h"
#include "platform/clock.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

namespace fs = std::filesystem;

// A record is plain text and only a fallback, so it does not stay for as long as a transcript may.
constexpr std::chrono::milliseconds kLongestUnused = std::chrono::days(90);
// What adapters remember of the configuration holds no content.
constexpr std::chrono::days kDescriptionsKept{400};

fs::path descriptions_folder() { return platform::state_folder() / "ctxfold" / "hosts"; }

std::string naming(std::string_view conversation) {
  return text::concat(R"("conversation":)",
                      boost::json::serialize(boost::json::string_view(conversation)));
}

// A file is searched and not parsed, since a write may have been cut short.
bool holds_any(const fs::path& file, size_t most_bytes, const std::vector<std::string>& texts) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  if (error || texts.empty()) return false;
  std::string bytes(std::min<uintmax_t>(size, most_bytes), '\0');
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return std::ranges::any_of(texts, [&](const auto& one) { return text::contains(bytes, one); });
}

bool is_unused_for(const fs::path& file, std::chrono::milliseconds time) {
  std::error_code error;
  const fs::file_time_type used = fs::last_write_time(file, error);
  return !error && ceil<std::chrono::milliseconds>(fs::file_time_type::clock::now() - used) > time;
}

void erase_files(const fs::path& folder, auto goes) {
  std::error_code error;
  const std::vector<fs::path> files(fs::directory_iterator(folder, error), {});
  for (const fs::path& file : files) {
    if (goes(file) && !fs::remove(file, error) && error)
      throw Error(text::concat("cannot erase ", file.string(), ": ", error.message()));
  }
}

}  // namespace

void erase_sent_records(const State& state, const Purge& purge) {
  const fs::path folder = state.description.storage.sent_folder;
  if (folder.empty()) return;
  std::vector<std::string> signs = purge.hashes;
  if (purge.conversation) signs.push_back(naming(*purge.conversation));
  const std::chrono::milliseconds age(platform::system_time() - purge.unused_since);
  erase_files(folder, [&](const fs::path& file) {
    return purge.content || holds_any(file, SIZE_MAX, signs) || is_unused_for(file, age);
  });
  if (purge.content) erase_files(descriptions_folder(), [](const fs::path&) { return true; });
}

void expire_sent_records(State& state) {
  constexpr size_t kHeadBytes = 4096;  // a record starts with its conversation's id
  const fs::path folder = state.description.storage.sent_folder;
  std::vector<std::string> signs;
  for (const std::string& id : state.store.read(&Store::take_expired)) signs.push_back(naming(id));
  if (folder.empty()) return;
  if (!signs.empty())
    erase_files(folder, [&](const fs::path& file) { return holds_any(file, kHeadBytes, signs); });
  if (!state.store.write(&Store::claim_sweep_of_files)) return;
  // With a server in the engine's place, the store knows no conversation whose end would erase one.
  const config::Storage& storage = state.options.storage;
  const bool has_own_lifetime = !storage.follows_transcripts && !state.options.proxy.url.empty();
  const auto lifetime = has_own_lifetime ? storage.ttl : kLongestUnused;
  erase_files(folder, [&](const fs::path& file) { return is_unused_for(file, lifetime); });
  if (!state.setup.use_environment) return;
  erase_files(descriptions_folder(),
              [](const fs::path& file) { return is_unused_for(file, kDescriptionsKept); });
}

}  // namespace ctxfold::engine
